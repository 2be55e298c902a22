#pragma once

#include "dlavp/platform/result/measurements.h"
#include "dlavp/platform/worker/channel.h"

namespace cereal {

/// Its members lie in two bases, which a structured binding cannot name.
template <typename Archive>
void serialize(Archive& archive, dlavp::core::LayerRecord& layer) {
    archive(static_cast<dlavp::core::Span&>(layer), static_cast<dlavp::core::LayerCounts&>(layer));
}

}  // namespace cereal

#pragma once

#include <optional>
#include <vector>

#include "dlavp/platform/workloads/network/accuracy/layer_audit.h"

namespace dlavp::platform {

/// This is one sample, with the isolated errors that the hardware made on it.
struct SampleErrors {
    std::vector<Tensor> inputs{};
    StoredValues errors{};
};

/// Returns, for each row, the relative error of the worst output when the float network is given that row's error and
/// no other. Of many rows only the stretch that does most harm is measured one by one, so that the cost stays in
/// proportion.
std::vector<std::optional<double>> effects_on_outputs(const compiler::net::Network& network,
                                                      const std::vector<LayerAudit>& rows,
                                                      const std::vector<SampleErrors>& samples, unsigned jobs);

}  // namespace dlavp::platform

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "dlavp/models/nvdla/arch/config.h"
#include "dlavp/models/nvdla/arch/operation.h"
#include "dlavp/models/nvdla/timing/port_settings.h"

// This is the record of which cycles were compared with NVIDIA's RTL. docs/validation.md gives the errors.

namespace dlavp::timing {

/// No RTL run has confirmed the cycles of these features, or only on nv_full. Some are not in the RTL at all.
enum class UnvalidatedFeature : std::uint8_t {
    int16,
    fp16,
    batches,
    winograd,
    compression,
    equality,
    bdma,
    rubik,
    depthwise,
    int4,
    sparsity,
    few_outstanding,
    batch_operands,
    wide_contraction
};

struct UnvalidatedFeatures {
    std::uint32_t bits = 0;

    bool any() const { return bits != 0; }
    bool has(UnvalidatedFeature feature) const { return (bits >> static_cast<unsigned>(feature) & 1) != 0; }
    void operator|=(UnvalidatedFeatures other) { bits |= other.bits; }
};

UnvalidatedFeatures unvalidated_features(const arch::Config& config, const arch::Job& job, const Ports& ports = {});

/// Returns phrases such as "Winograd mode".
std::vector<std::string> feature_names(UnvalidatedFeatures features);

/// Says why the configuration counts as not compared, or nothing if it was compared.
std::optional<std::string> unvalidated_configuration(const arch::Config& config);

/// Says the same of a memory of fixed latency on a compared configuration.
std::optional<std::string> unvalidated_latency(const arch::Config& config, std::uint64_t latency);

/// Tells whether the configuration's RTL also ran on the model of the default DRAM, LPDDR4-3200.
bool validated_on_default_dram(const arch::Config& config);

}  // namespace dlavp::timing

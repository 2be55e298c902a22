#include "dlavp/models/nvdla/timing/validation.h"

#include <algorithm>
#include <iterator>

#include "dlavp/models/nvdla/timing/hardware.h"

namespace dlavp::timing {
namespace {

struct ComparedConfiguration {
    arch::Config config{};
    std::uint64_t least_latency = 0;
    std::uint64_t most_latency = 0;
    bool on_default_dram = false;
};

constexpr arch::Config narrow_array = [] {
    arch::Config config = arch::nv_small_256_full;
    config.atomic_c = 8;
    config.cbuf_bank_depth = 512;
    return config;
}();

constexpr arch::Config wide_array = [] {
    arch::Config config = arch::nv_medium_512;
    config.atomic_c = 64;
    config.cbuf_banks = 16;
    config.max_burst = 1;
    return config;
}();

constexpr ComparedConfiguration compared_configurations[] = {
    {arch::nv_small, 1, 300, true},
    {arch::nv_small_256, 2, 300, false},
    {arch::nv_small_256_full, 2, 300, true},
    {arch::nv_medium_512, 32, 32, false},
    {arch::nv_medium_1024_full, 2, 300, true},
    {arch::nv_large, 1, 200, false},
    {arch::nv_full, 2, 300, true},
    {narrow_array, 2, 300, false},
    {wide_array, 2, 300, false},
};

constexpr std::uint32_t widest_compared_contraction = 8;

const ComparedConfiguration* find_compared(const arch::Config& config) {
    const auto* found = std::ranges::find(compared_configurations, config, &ComparedConfiguration::config);
    return found == std::end(compared_configurations) ? nullptr : found;
}

bool is_lowered(const PortSettings& settings) {
    return std::min(settings.outstanding_reads, settings.outstanding_writes) < mcif::outstanding_beats;
}

std::string name_of(const arch::Config& config) {
    const char* name = arch::preset_name(config);
    return name != nullptr ? name : "this configuration";
}

bool has_element_operands(const arch::Sdp& sdp) {
    const auto streams = [](const arch::SdpStage& stage) {
        return stage.enabled && stage.stream.enabled && stage.stream.per_element;
    };
    return streams(sdp.bs) || streams(sdp.bn) || streams(sdp.ew);
}

bool uses_precision(const arch::Job& job, arch::Precision precision) {
    const arch::Sdp& sdp = job.sdp;
    return (job.has_conv() && (job.conv.input_precision == precision || job.conv.precision == precision)) ||
           (job.has_sdp() && (sdp.precision == precision || sdp.output_precision == precision)) ||
           (job.sdp_reads_memory() && sdp.input_precision == precision) ||
           (job.has_pdp() && job.pdp.precision == precision) ||
           (job.pipeline == arch::Pipeline::cdp && job.cdp.precision == precision);
}

}  // namespace

std::vector<std::string> feature_names(UnvalidatedFeatures features) {
    constexpr const char* all[] = {"int16",
                                   "fp16",
                                   "batches",
                                   "Winograd mode",
                                   "compressed weights",
                                   "equality mode",
                                   "BDMA",
                                   "RUBIK",
                                   "the depthwise engine",
                                   "int4 weights",
                                   "2:4 sparsity",
                                   "a lowered CFG_OUTSTANDING_CNT",
                                   "a batch with operands for each element",
                                   "a contraction by more than 8 in x"};
    std::vector<std::string> names;
    for (std::size_t i = 0; i < std::size(all); ++i) {
        if (features.has(static_cast<UnvalidatedFeature>(i))) names.emplace_back(all[i]);
    }
    return names;
}

UnvalidatedFeatures unvalidated_features(const arch::Config& config, const arch::Job& job, const Ports& ports) {
    using enum UnvalidatedFeature;
    UnvalidatedFeatures features;
    const auto note = [&](UnvalidatedFeature feature, bool used) {
        if (used) features.bits |= 1U << static_cast<unsigned>(feature);
    };
    // Only nv_full's RTL has these.
    if (!config.older_design) {
        note(int16, uses_precision(job, arch::Precision::int16));
        note(fp16, uses_precision(job, arch::Precision::fp16));
        note(batches, job.has_sdp() && job.sdp.batches > 1);
        note(winograd, job.has_conv() && job.conv.winograd);
        note(compression, job.has_conv() && job.conv.weights.compressed);
        note(bdma, job.pipeline == arch::Pipeline::bdma);
        note(rubik, job.pipeline == arch::Pipeline::rubik);
    } else {
        note(batch_operands, job.has_sdp() && job.sdp.batches > 1 && has_element_operands(job.sdp));
        note(wide_contraction, job.pipeline == arch::Pipeline::rubik && job.rubik.mode == arch::RubikMode::contract &&
                                   job.rubik.stride.x > widest_compared_contraction);
    }
    note(equality, job.has_sdp() && job.sdp.compares());
    note(depthwise, job.has_pdp() && job.pdp.is_depthwise());
    note(int4, job.has_conv() && job.conv.weights.packing == arch::Packing::int4);
    note(sparsity, job.has_conv() && job.conv.weights.packing == arch::Packing::two_of_four);
    note(few_outstanding, is_lowered(ports.dram) || is_lowered(ports.sram));
    return features;
}

std::optional<std::string> unvalidated_configuration(const arch::Config& config) {
    if (find_compared(config) != nullptr) return std::nullopt;
    std::string reason = name_of(config) + " was not compared with RTL; these presets were";
    for (const ComparedConfiguration& compared : compared_configurations) {
        const char* name = arch::preset_name(compared.config);
        if (name != nullptr) reason.append(&compared == compared_configurations ? ": " : ", ").append(name);
    }
    return reason;
}

std::optional<std::string> unvalidated_latency(const arch::Config& config, std::uint64_t latency) {
    const ComparedConfiguration* compared = find_compared(config);
    if (compared == nullptr || (latency >= compared->least_latency && latency <= compared->most_latency))
        return std::nullopt;
    std::string range = std::to_string(compared->least_latency);
    if (compared->most_latency > compared->least_latency) range += " to " + std::to_string(compared->most_latency);
    return name_of(config) + " was compared with RTL at a memory latency of " + range + " cycles, not " +
           std::to_string(latency);
}

bool validated_on_default_dram(const arch::Config& config) {
    const ComparedConfiguration* compared = find_compared(config);
    return compared != nullptr && compared->on_default_dram;
}

}  // namespace dlavp::timing

#include "dlavp/models/nvdla/core/layer_checker.h"

#include <fmt/core.h>

#include "dlavp/models/nvdla/arch/legality.h"
#include "dlavp/models/nvdla/core/agreement.h"

namespace dlavp::core {
namespace {

bool same_mode(const arch::Convolution& one, const arch::Convolution& other) {
    return one.from_image == other.from_image && one.winograd == other.winograd;
}

bool same_input(const arch::Convolution& one, const arch::Convolution& other) {
    const bool fetch_pads = one.from_image || one.winograd;
    return one.input.size == other.input.size && one.precision == other.precision && one.batches == other.batches &&
           one.extended_input == other.extended_input &&
           (!fetch_pads || (one.padding.left == other.padding.left && one.padding.right == other.padding.right));
}

bool same_weights(const arch::Convolution& one, const arch::Convolution& other) {
    return one.weights.kernel == other.weights.kernel && one.weights.kernels == other.weights.kernels &&
           one.precision == other.precision && same_mode(one, other) &&
           one.image.y_extension == other.image.y_extension;
}

}  // namespace

std::optional<std::string> LayerChecker::check(EnabledLayer& layer, const Warn& warn) {
    // A missing feature explains more than the disagreement that comes of asking only one unit for it.
    if (auto problem = check_rules(layer, warn)) {
        const auto disagreement = find_disagreement(layer.registers);
        return disagreement ? *problem + "\n  " + *disagreement : problem;
    }
    if (auto problem = find_disagreement(layer.registers)) return problem;
    if (layer.job.has_conv()) {
        if (auto problem = check_reuse(layer, warn)) return problem;
        previous_ = layer.job.conv;
    }
    return check_volume(layer.job);
}

std::optional<std::string> LayerChecker::check_rules(EnabledLayer& layer, const Warn& warn) const {
    while (const arch::Rule* rule = broken_rule(config_, layer.job)) {
        std::string text = fmt::format("{}: {}", layer.registers.describe(rule->field), rule->sentence);
        if (rule->sentence == arch::legality::whole_atoms) text += fmt::format(", {} bytes", config_.memory_atom);
        if (!rule->instead) return text;
        warn(text);
        rule->instead(layer.job);
    }
    return std::nullopt;
}

/// Asked to reuse what is not there, CDMA fetches it. A change of banks empties them.
std::optional<std::string> LayerChecker::check_reuse(EnabledLayer& layer, const Warn& warn) const {
    namespace cdma = arch::reg::cdma;
    arch::Convolution& conv = layer.job.conv;
    arch::BufferUse& use = conv.buffer;
    const arch::BufferUse& last = previous_.buffer;
    const bool same_data_banks = use.data_banks == last.data_banks;
    const auto settle = [&](bool& reuse, bool kept, arch::Field field) {
        if (!reuse || kept) return;
        warn(layer.registers.describe(field) + ": the layer before kept nothing in these banks, so CDMA fetches");
        reuse = false;
    };
    settle(use.reuse_data, last.keep_data && same_data_banks && same_mode(conv, previous_), cdma::DATA_REUSE);
    settle(use.reuse_weights, last.keep_weights && same_data_banks && use.weight_banks == last.weight_banks,
           cdma::WEIGHT_REUSE);
    if (use.reuse_data && !same_input(conv, previous_)) {
        return layer.registers.describe(cdma::DATA_REUSE) + ": the input that the layer before kept has another shape";
    }
    if (use.reuse_weights && !same_weights(conv, previous_)) {
        return layer.registers.describe(cdma::WEIGHT_REUSE) +
               ": the weights that the layer before kept have another shape";
    }
    if (same_data_banks && !last.keep_data && last.release_slices < input_slices(previous_)) {
        warn("the convolution before released only some of its slices (CSC.D_RELEASE); the model releases them all");
    }
    return std::nullopt;
}

std::optional<std::string> LayerChecker::check_volume(const arch::Job& job) const {
    std::optional<std::string> problem;
    for_each_region(config_, job, [&](arch::Role, const arch::Region& region) {
        if (region.line_bytes * region.lines <= largest_region / region.surfaces) return;
        problem = fmt::format(
            "{} surfaces of {} lines of {} bytes at {:#x} exceed the model's limit of 1 GiB for one "
            "input or output",
            region.surfaces, region.lines, region.line_bytes, region.at.address);
    });
    return problem;
}

}  // namespace dlavp::core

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

std::optional<std::string> LayerChecker::check(EnabledLayer& layer, bool new_convolution, const Warn& warn) {
    if (new_convolution) {
        if (auto problem = inherit_slices(layer)) return problem;
    }
    auto disagreement = find_disagreement(config_, layer.registers, layer.job.conv.buffer.inherited_slices != 0);
    // A missing feature explains more than the disagreement that comes of asking only one unit for it.
    if (auto problem = check_rules(layer, warn)) return disagreement ? *problem + "\n  " + *disagreement : problem;
    if (disagreement) return disagreement;
    if (new_convolution) {
        if (auto problem = check_reuse(layer, warn)) return problem;
        previous_ = layer.job.conv;
    }
    return check_volume(layer.job);
}

/// After a layer that released only some slices, DATA_REUSE makes CSC start with the others, and CDMA add to them.
std::optional<std::string> LayerChecker::inherit_slices(EnabledLayer& layer) const {
    arch::Convolution& conv = layer.job.conv;
    const arch::BufferUse& last = previous_.buffer;
    if (!conv.buffer.reuse_data || last.keep_data || last.release_slices >= input_slices(previous_) ||
        conv.buffer.data_banks != last.data_banks || !same_mode(conv, previous_)) {
        return std::nullopt;
    }
    const Programming& registers = layer.registers;
    const std::uint32_t left = input_slices(previous_) - last.release_slices;
    const std::string cause = fmt::format("{}: the layer before left {} slices in CBUF",
                                          registers.describe(arch::reg::cdma::DATA_REUSE), left);
    if (conv.winograd) return cause + ", which the model cannot carry over in Winograd mode";
    arch::Convolution as_before = conv;
    as_before.input.size.height = previous_.input.size.height;
    if (!same_input(as_before, previous_) || conv.buffer.entries_per_slice != last.entries_per_slice) {
        return cause + ", which have another shape";
    }
    if (registers.get(arch::reg::csc::DATAIN_HEIGHT_EXT) != left + conv.input.size.height) {
        return fmt::format("{} and CDMA adds {}, but {}", cause, conv.input.size.height,
                           registers.describe(arch::reg::csc::DATAIN_HEIGHT_EXT));
    }
    conv.input.size.height += left;
    conv.surface_packed = false;
    conv.buffer.inherited_slices = left;
    conv.buffer.reuse_data = false;
    return std::nullopt;
}

std::optional<std::string> LayerChecker::check_rules(EnabledLayer& layer, const Warn& warn) const {
    while (const arch::Rule* rule = broken_rule(config_, layer.job)) {
        // The convolution's rules come first, so none of them is broken.
        if (!layer.is_complete() && !layer.registers.has(rule->field.reg.unit)) break;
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

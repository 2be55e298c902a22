#include "dlavp/models/nvdla/datapath/sdp/program.h"

#include <cassert>
#include <cmath>
#include <utility>

#include "dlavp/models/nvdla/arch/layout.h"
#include "dlavp/models/nvdla/datapath/sdp/estimate.h"

namespace dlavp::datapath {
namespace {

using simd::SdpAction;
using simd::SdpStep;

/// Products up to this are exact in a double, with bits to spare for the nudge.
constexpr double exact_product_limit = 0x1p48;

constexpr std::size_t usual_steps = 8;
/// With fewer, making an estimate for each channel costs more than it saves.
constexpr std::size_t least_estimated_positions = 12;

/// Multiplying by this and rounding to nearest is a right shift with ties away from zero: the nudge moves a tie
/// outwards, and is too small to carry any other value across one.
double rounding_shift(std::uint32_t shift) { return std::ldexp(1 + 0x1p-50, -static_cast<int>(shift)); }

/// Follows the largest magnitude that a value can have, and leaves out the steps that cannot change it. Constant
/// addends are put off until a step needs them, so that several become one.
class ProgramBuilder {
public:
    ProgramBuilder(Context& context, std::size_t channels, std::size_t streamed_units, std::size_t positions,
                   double input_bound)
        : channels_(channels),
          bound_(input_bound),
          estimate_(context, positions >= least_estimated_positions ? channels : 0) {
        program_.steps.reserve(usual_steps);
        program_.channel_operands.reserve(streamed_units * channels);
    }

    void scale_stage(const arch::SdpStage& stage, const FetchedOperands& operands) {
        if (!stage.enabled) return;
        if (stage.alu.enabled) alu(stage, operands, false);
        if (stage.mul.enabled) {
            if (stage.prelu && may_exceed_32_bits()) exact_ = false;
            multiply(stage, operands, false);
        } else {
            multiply_by_constant(1, stage.mul.shift);
        }
        saturate_to_32_bits(stage.relu);
    }

    void ew_stage(const arch::Sdp& sdp, const FetchedOperands& operands) {
        if (!sdp.ew.enabled) return;
        if (sdp.ew.mul.enabled) multiply(sdp.ew, operands, true);
        saturate_to_32_bits(false);
        if (sdp.ew.alu.enabled) alu(sdp.ew, operands, true);
        saturate_to_32_bits(false);
        if (!sdp.ew.use_lut) return;
        program_.lut = std::make_unique<LutMemo>(sdp.lut, sdp.input.size.positions() * channels_);
        append({.action = SdpAction::look_up, .lut = program_.lut.get()});
        bound_ = 0x1p31;
        saturated_ = true;
    }

    void output_converter(const arch::Converter& converter) {
        if (converter.offset != 0) {
            append({.action = SdpAction::add, .constant = -static_cast<double>(converter.offset)});
            bound_ += std::abs(static_cast<double>(converter.offset));
        }
        multiply_by_constant(converter.scale, converter.shift);
        saturate_to_32_bits(false);
    }

    std::shared_ptr<const SdpProgram> finish() {
        program_.estimate = estimate_.finish(program_.estimate_terms);
        owed_ += simd::rounder;
        pay();
        return exact_ ? std::make_shared<const SdpProgram>(std::move(program_)) : nullptr;
    }

private:
    void alu(const arch::SdpStage& stage, const FetchedOperands& operands, bool in_ew) {
        SdpStep step{.action = stage.alu_op == arch::AluOp::max   ? SdpAction::max
                               : stage.alu_op == arch::AluOp::min ? SdpAction::min
                                                                  : SdpAction::add};
        const double largest = bind_operand(step, stage.alu, operands, true, in_ew);
        bound_ = step.action == SdpAction::add ? bound_ + largest : std::max(bound_, largest);
        append(step);
    }

    void multiply(const arch::SdpStage& stage, const FetchedOperands& operands, bool in_ew) {
        SdpStep step{.action = stage.prelu ? SdpAction::multiply_negatives : SdpAction::multiply};
        const double largest = bind_operand(step, stage.mul, operands, false, in_ew);
        const double before = bound_;
        note_product(largest, stage.mul.shift);
        if (stage.prelu) bound_ = std::max(bound_, before);
        append(step);
    }

    void multiply_by_constant(double factor, std::uint32_t shift) {
        if (factor == 1 && shift == 0) return;
        note_product(std::abs(factor), shift);
        append({.action = SdpAction::multiply, .constant = factor * rounding_shift(shift)});
    }

    void note_product(double largest_factor, std::uint32_t shift) {
        if (bound_ * largest_factor > exact_product_limit) exact_ = false;
        bound_ = std::ceil(std::ldexp(bound_ * largest_factor, -static_cast<int>(shift)));
    }

    void saturate_to_32_bits(bool relu) {
        const bool needed = may_exceed_32_bits();
        if (relu || needed) append({.action = SdpAction::max, .constant = relu ? 0.0 : double{INT32_MIN}});
        if (needed) append({.action = SdpAction::min, .constant = INT32_MAX});
        bound_ = std::min(bound_, 0x1p31);
        saturated_ = true;
    }

    bool may_exceed_32_bits() const { return !saturated_ && bound_ > INT32_MAX; }

    void append(SdpStep step) {
        estimate_.note(step);
        saturated_ = false;
        const bool adds = step.action == SdpAction::add;
        const bool compares = step.action == SdpAction::max || step.action == SdpAction::min;
        if (step.per_element.bytes ? !adds : !adds && !compares) {
            pay();
        } else if (step.per_channel) {
            // It is the latest to have been bound.
            const double change = adds ? std::exchange(owed_, 0) : -owed_;
            for (double& operand : std::span(program_.channel_operands).last(channels_)) operand += change;
        } else if (compares) {
            step.constant -= owed_;
        } else if (!step.per_element.bytes) {
            owed_ += step.constant;
            return;
        }
        program_.steps.push_back(step);
        if (!adds && !compares && !step.lut) owed_ = -simd::rounder;
    }

    void pay() {
        if (owed_ != 0) program_.steps.push_back({.action = SdpAction::add, .constant = std::exchange(owed_, 0)});
    }

    /// Points `step` at the unit's operands, a multiplier's with its shift folded in. Returns their largest magnitude.
    double bind_operand(SdpStep& step, const arch::SdpUnit& unit, const FetchedOperands& operands, bool is_alu,
                        bool in_ew) {
        const double factor = is_alu ? 1 : rounding_shift(unit.shift);
        const auto operand = [&](std::int16_t streamed) {
            return static_cast<double>(is_alu ? alu_operand(unit, in_ew, streamed)
                                              : mul_operand(unit, in_ew, streamed));
        };
        if (!unit.from_memory || operands.bytes.empty()) {
            step.constant = operand(0) * factor;
            return std::abs(operand(0));
        }
        if (operands.stream.per_element) {
            program_.self_contained = false;
            step.per_element = element_stream(unit, operands, is_alu, in_ew);
            const bool wide = operands.stream.operand_bytes == 2;
            return std::max(std::abs(operand(wide ? INT16_MIN : INT8_MIN)),
                            std::abs(operand(wide ? INT16_MAX : INT8_MAX)));
        }
        std::vector<double>& all = program_.channel_operands;
        assert(all.size() + channels_ <= all.capacity());
        all.resize(all.size() + channels_);
        const std::span<double> values = std::span(all).last(channels_);
        step.per_channel = values.data();
        const simd::ElementStream stream = element_stream(unit, operands, is_alu, in_ew);
        double largest = 0;
        for (std::size_t c = 0; c < values.size(); ++c) {
            const std::int16_t streamed =
                load_element(stream.bytes + c * stream.element_bytes + stream.operand_offset, stream.operand_bytes);
            values[c] = stream.converts ? operand(streamed) * factor : streamed * stream.factor;
            largest = std::max(largest, std::abs(values[c]));
        }
        return std::round(largest / factor);
    }

    static simd::ElementStream element_stream(const arch::SdpUnit& unit, const FetchedOperands& operands, bool is_alu,
                                              bool in_ew) {
        simd::ElementStream stream{.bytes = operands.bytes.data(),
                                   .element_bytes = operands.stream.element_bytes(),
                                   .operand_offset = is_alu ? 0 : operands.mul_offset(),
                                   .operand_bytes = operands.stream.operand_bytes,
                                   .factor = is_alu ? 1 : rounding_shift(unit.shift)};
        if (in_ew && unit.convert) {
            stream.converts = true;
            stream.offset = unit.converter.offset;
            stream.scale = unit.converter.scale * rounding_shift(unit.converter.shift);
        } else if (!in_ew && is_alu) {
            stream.converts = unit.shift + 8 * stream.operand_bytes > 32;
            (stream.converts ? stream.scale : stream.factor) = std::ldexp(1.0, static_cast<int>(unit.shift));
        }
        return stream;
    }

    std::size_t channels_;
    double bound_;
    EstimateBuilder estimate_;
    double owed_ = 0;  ///< This has yet to be added to every element.
    bool saturated_ = true;
    bool exact_ = true;
    SdpProgram program_;
};

}  // namespace

std::shared_ptr<const SdpProgram> make_sdp_program(Context& context, const arch::Sdp& sdp,
                                                   const LayerOperands& operands, double input_bound) {
    constexpr arch::Precision int8 = arch::Precision::int8;
    if (!context.simd || sdp.precision != int8 || sdp.output_precision != int8) return nullptr;
    if (sdp.count_events || sdp.compares()) return nullptr;
    std::size_t streamed_units = 0;
    for (const FetchedOperands& stage : operands) streamed_units += stage.bytes.empty() ? 0 : 2;
    ProgramBuilder builder(context, arch::align_up(sdp.input.size.channels, context.config.memory_atom), streamed_units,
                           sdp.input.size.positions(), input_bound);
    builder.scale_stage(sdp.bs, operands[0]);
    builder.scale_stage(sdp.bn, operands[1]);
    builder.ew_stage(sdp, operands[2]);
    builder.output_converter(sdp.converter);
    return builder.finish();
}

}  // namespace dlavp::datapath

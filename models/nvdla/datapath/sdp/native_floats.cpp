#include "dlavp/models/nvdla/datapath/sdp/native_floats.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace dlavp::datapath {
namespace {

// The loops below go over an atom without a branch, so that the compiler uses vectors.
constexpr std::size_t float_lanes = simd::float_kernels;
using FloatAtom = std::array<std::uint32_t, float_lanes>;  ///< These are the bits of fp32 values.
using HalfAtom = std::array<std::uint16_t, float_lanes>;

constexpr int dropped_bits = Fp32::mantissa_bits - Fp16::mantissa_bits;
constexpr std::uint32_t bias_difference = std::uint32_t{Fp32::bias - Fp16::bias} << Fp32::mantissa_bits;
/// A float of this size has the unit of a subnormal fp16 in its last place.
constexpr float subnormal_base = 0.5F;

constexpr float real(std::uint32_t bits) { return std::bit_cast<float>(bits); }
constexpr std::uint32_t bits_of(float value) { return std::bit_cast<std::uint32_t>(value); }
constexpr std::uint32_t choose(bool first, std::uint32_t a, std::uint32_t b) { return b ^ ((a ^ b) & (0U - first)); }

constexpr std::uint32_t widened(std::uint32_t half) {
    const std::uint32_t magnitude = half & (Fp16::sign_bit - 1);
    const std::uint32_t subnormal = bits_of(real(bits_of(subnormal_base) + magnitude) - subnormal_base);
    return (half & Fp16::sign_bit) << 16 |
           choose(magnitude < Fp16::hidden_bit, subnormal, (magnitude << dropped_bits) + bias_difference);
}

/// Ties go to even, and what is too large saturates.
constexpr std::uint16_t narrowed(std::uint32_t bits) {
    constexpr auto largest = static_cast<std::int32_t>(widened(Fp16::largest(false).bits));
    constexpr auto least_normal = static_cast<std::int32_t>(widened(Fp16::hidden_bit));
    const std::int32_t magnitude = std::min(static_cast<std::int32_t>(bits & (Fp32::sign_bit - 1)), largest);
    const std::uint32_t raised =
        magnitude - bias_difference + (1U << (dropped_bits - 1)) - 1 + (magnitude >> dropped_bits & 1);
    const std::uint32_t subnormal = bits_of(real(magnitude) + subnormal_base) - bits_of(subnormal_base);
    return static_cast<std::uint16_t>((bits & Fp32::sign_bit) >> 16 |
                                      choose(magnitude < least_normal, subnormal, raised >> dropped_bits));
}

bool is_finite_half(std::int64_t bits) { return Fp16::from_bits(bits).exponent() != Fp16::top_exponent; }

/// The operands of one ALU or multiplier, for one surface.
class UnitOperands {
public:
    UnitOperands(const arch::SdpUnit& unit, const FetchedOperands& fetched, bool is_alu, std::size_t surface,
                 std::size_t positions) {
        if (!unit.enabled) return;
        if (!unit.from_memory || fetched.bytes.empty()) {
            atom_.fill(widened(unit.from_memory ? 0 : static_cast<std::uint16_t>(unit.value)));
            return;
        }
        step_ = fetched.stream.element_bytes();
        const std::size_t first = surface * float_lanes * (fetched.stream.per_element ? positions : 1);
        next_ = &fetched.bytes[first * step_ + (is_alu ? 0 : fetched.mul_offset())];
        if (fetched.stream.per_element) return;
        next();
        next_ = nullptr;
    }

    /// Gives those of the next position.
    const FloatAtom& next() {
        if (next_ == nullptr) return atom_;
        HalfAtom halves;
        for (std::size_t i = 0; i < float_lanes; ++i, next_ += step_) std::memcpy(&halves[i], next_, sizeof halves[i]);
        for (std::size_t i = 0; i < float_lanes; ++i) atom_[i] = widened(halves[i]);
        return atom_;
    }

private:
    FloatAtom atom_{};
    const std::uint8_t* next_ = nullptr;
    std::size_t step_ = 0;
};

struct NativeStage {
    const arch::SdpStage& stage;
    UnitOperands addends;
    UnitOperands factors;

    void apply(FloatAtom& values) {
        if (!stage.enabled) return;
        if (stage.alu.enabled) {
            const FloatAtom operands = addends.next();
            for (std::size_t i = 0; i < float_lanes; ++i) {
                const std::uint32_t sum = bits_of(real(values[i]) + real(operands[i]));
                values[i] = choose(sum << 1 == 0, values[i] & Fp32::sign_bit, sum);
            }
        }
        if (stage.mul.enabled) {
            const FloatAtom operands = factors.next();
            for (std::size_t i = 0; i < float_lanes; ++i) values[i] = bits_of(real(values[i]) * real(operands[i]));
        }
        if (!stage.relu) return;
        for (std::uint32_t& value : values) value = choose(value < Fp32::sign_bit, value, 0);
    }
};

bool suits_native_stage(const arch::SdpStage& stage, const FetchedOperands& operands) {
    if (!stage.enabled) return true;
    if ((stage.alu.enabled && stage.alu_op != arch::AluOp::sum) || stage.prelu) return false;
    if (!operands.bytes.empty() && operands.stream.operand_bytes != sizeof(std::uint16_t)) return false;
    bool finite = is_finite_half(stage.alu.value) && is_finite_half(stage.mul.value);
    for (std::size_t i = 0; i < operands.bytes.size(); i += 2)
        finite &= is_finite_half(load_element(&operands.bytes[i], 2));
    return finite;
}

}  // namespace

bool suits_native_floats(const arch::Sdp& sdp, const LayerOperands& operands) {
    return sdp.precision == arch::Precision::fp16 && sdp.output_precision == arch::Precision::fp16 &&
           !sdp.count_events && !sdp.ew.enabled && suits_native_stage(sdp.bs, operands[0]) &&
           suits_native_stage(sdp.bn, operands[1]);
}

bool process_native_floats(const arch::Sdp& sdp, const LayerOperands& operands, std::uint32_t surface,
                           const std::int32_t* values, std::uint8_t* output) {
    // Sums of fp16 products stay well below this, and so does an fp16 input unless it is not finite.
    constexpr std::uint32_t too_large = bits_of(0x1p56F);
    const std::size_t positions = sdp.input.size.positions();
    const auto native = [&](const arch::SdpStage& stage, const FetchedOperands& fetched) {
        return NativeStage{
            stage, {stage.alu, fetched, true, surface, positions}, {stage.mul, fetched, false, surface, positions}};
    };
    std::array stages{native(sdp.bs, operands[0]), native(sdp.bn, operands[1])};
    std::uint32_t unsuitable = 0;
    for (std::size_t position = 0; position < positions; ++position) {
        FloatAtom atom;
        std::memcpy(atom.data(), values + position * float_lanes, sizeof atom);
        for (const std::uint32_t value : atom) unsuitable |= too_large - (value & (Fp32::sign_bit - 1));
        for (NativeStage& stage : stages) stage.apply(atom);
        HalfAtom halves;
        for (std::size_t i = 0; i < float_lanes; ++i) halves[i] = narrowed(atom[i]);
        std::memcpy(output + position * sizeof halves, halves.data(), sizeof halves);
    }
    return unsuitable < Fp32::sign_bit;
}

}  // namespace dlavp::datapath

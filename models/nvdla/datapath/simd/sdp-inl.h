// Included once for each instruction set, as Highway prescribes.
#if defined(DLAVP_SIMD_SDP) == defined(HWY_TARGET_TOGGLE)
#ifdef DLAVP_SIMD_SDP
#undef DLAVP_SIMD_SDP
#else
#define DLAVP_SIMD_SDP
#endif

#include <hwy/highway.h>

#include <cassert>

#include "dlavp/models/nvdla/datapath/simd/kernels.h"

#if HWY_TARGET != HWY_SCALAR
HWY_BEFORE_NAMESPACE();
namespace dlavp::datapath::simd::HWY_NAMESPACE::sdp {

namespace hn = hwy::HWY_NAMESPACE;

// SDP's products have up to 48 bits. Doubles hold them exactly, and unlike 64-bit integers have a fast vector multiply.
using Tag = hn::CappedTag<double, 8>;
using IntTag = hn::Rebind<std::int32_t, Tag>;
using Values = hn::Vec<Tag>;

/// Elements that stay in registers through all the steps: a whole number of atoms of any size.
constexpr std::size_t batch_elements = 32;
constexpr std::size_t lanes = hn::MaxLanes(Tag());
constexpr std::size_t vectors = batch_elements / lanes;

template <typename T>
HWY_INLINE hn::Vec<IntTag> load_integers(const void* from) {
    const auto loaded = hn::LoadU(hn::Rebind<T, Tag>(), static_cast<const T*>(from));
    if constexpr (sizeof(T) == sizeof(std::int32_t)) {
        return loaded;
    } else {
        return hn::PromoteTo(IntTag(), loaded);
    }
}

/// `T` is as wide as all of an element's operands.
template <typename T>
HWY_INLINE void unpack_operands(const ElementStream& stream, std::size_t element, double* HWY_RESTRICT operands) {
    const std::uint8_t* first = stream.bytes + element * sizeof(T);
    const Values factor = hn::Set(Tag(), stream.factor);
    if (stream.operand_bytes == sizeof(T) && !stream.converts) {
#pragma GCC unroll 8
        for (std::size_t i = 0; i < batch_elements; i += lanes) {
            hn::Store(hn::PromoteTo(Tag(), load_integers<T>(first + i * sizeof(T))) * factor, Tag(), operands + i);
        }
        return;
    }
    const int above = static_cast<int>(32 - 8 * (stream.operand_offset + stream.operand_bytes));
    const int below = static_cast<int>(32 - 8 * stream.operand_bytes);
    for (std::size_t i = 0; i < batch_elements; i += lanes) {
        const auto field = hn::ShiftRightSame(hn::ShiftLeftSame(load_integers<T>(first + i * sizeof(T)), above), below);
        Values operand = hn::PromoteTo(Tag(), field);
        if (stream.converts) {
            operand = hn::Round((operand - hn::Set(Tag(), stream.offset)) * hn::Set(Tag(), stream.scale));
            operand = hn::Clamp(operand, hn::Set(Tag(), INT32_MIN), hn::Set(Tag(), INT32_MAX));
        }
        hn::Store(operand * factor, Tag(), operands + i);
    }
}

/// Each step's operands for the batch at hand.
struct Operands {
    HWY_ALIGN double of_step[most_sdp_steps][batch_elements];

    /// Sets those that are the same for every batch.
    explicit Operands(const SdpSurface& surface) {
        assert(surface.steps.size() <= most_sdp_steps);
        for (std::size_t s = 0; s < surface.steps.size(); ++s) {
            const SdpStep& step = surface.steps[s];
            for (std::size_t i = 0; i < batch_elements; i += lanes) {
                const std::size_t channel = surface.first_channel + (i & (surface.lanes - 1));
                hn::Store(
                    step.per_channel ? hn::LoadU(Tag(), step.per_channel + channel) : hn::Set(Tag(), step.constant),
                    Tag(), of_step[s] + i);
            }
        }
    }

    HWY_INLINE void unpack(const SdpSurface& surface, std::size_t s, std::size_t element) {
        const ElementStream& stream = surface.steps[s].per_element;
        if (stream.element_bytes == 1)
            unpack_operands<std::int8_t>(stream, surface.first_element + element, of_step[s]);
        if (stream.element_bytes == 2)
            unpack_operands<std::int16_t>(stream, surface.first_element + element, of_step[s]);
        if (stream.element_bytes == 4)
            unpack_operands<std::int32_t>(stream, surface.first_element + element, of_step[s]);
    }
};

template <SdpAction action>
HWY_INLINE void apply(Values (&values)[vectors], const double* operands) {
#pragma GCC unroll 16
    for (std::size_t i = 0; i < vectors; ++i) {
        const Values operand = hn::Load(Tag(), operands + i * lanes);
        Values& value = values[i];
        if constexpr (action == SdpAction::add) value = value + operand;
        if constexpr (action == SdpAction::max) value = hn::Max(value, operand);
        if constexpr (action == SdpAction::min) value = hn::Min(value, operand);
        if constexpr (action == SdpAction::multiply) value = hn::Round(value * operand);
        if constexpr (action == SdpAction::multiply_negatives) {
            value = hn::IfThenElse(value < hn::Zero(Tag()), hn::Round(value * operand), value);
        }
    }
}

HWY_INLINE void look_up(Values (&values)[vectors], LutMemo& lut, double* room) {
#pragma GCC unroll 16
    for (std::size_t i = 0; i < vectors; ++i) hn::Store(values[i], Tag(), room + i * lanes);
    for (std::size_t i = 0; i < batch_elements; ++i) room[i] = lut.look_up(static_cast<std::int32_t>(room[i]));
#pragma GCC unroll 16
    for (std::size_t i = 0; i < vectors; ++i) values[i] = hn::Load(Tag(), room + i * lanes);
}

HWY_INLINE void store_bytes(const Values (&values)[vectors], std::uint8_t* output) {
    const hn::Twice<IntTag> both;
    const hn::Rebind<std::int8_t, decltype(both)> bytes;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < vectors; i += 2) {
        const auto pair = hn::Combine(both, hn::DemoteTo(IntTag(), values[i + 1]), hn::DemoteTo(IntTag(), values[i]));
        hn::StoreU(hn::DemoteTo(bytes, pair), bytes, reinterpret_cast<std::int8_t*>(output) + i * lanes);
    }
}

template <typename T>
HWY_INLINE void process(const SdpSurface surface, const T* input) {
    Operands operands(surface);
    for (std::size_t element = 0; element < surface.elements; element += batch_elements) {
        Values values[vectors];
#pragma GCC unroll 16
        for (std::size_t i = 0; i < vectors; ++i) {
            values[i] = hn::PromoteTo(Tag(), load_integers<T>(input + element + i * lanes));
        }
        for (std::size_t s = 0; s < surface.steps.size(); ++s) {
            const SdpStep& step = surface.steps[s];
            if (step.per_element.bytes) operands.unpack(surface, s, element);
            double* of_step = operands.of_step[s];
            switch (step.action) {
                case SdpAction::add:
                    apply<SdpAction::add>(values, of_step);
                    break;
                case SdpAction::max:
                    apply<SdpAction::max>(values, of_step);
                    break;
                case SdpAction::min:
                    apply<SdpAction::min>(values, of_step);
                    break;
                case SdpAction::multiply:
                    apply<SdpAction::multiply>(values, of_step);
                    break;
                case SdpAction::multiply_negatives:
                    apply<SdpAction::multiply_negatives>(values, of_step);
                    break;
                case SdpAction::look_up:
                    look_up(values, *step.lut, of_step);
                    break;
            }
        }
        store_bytes(values, surface.output + element);
    }
}

inline void from_sums(const SdpSurface& surface, const std::int32_t* input) { process(surface, input); }

inline void from_bytes(const SdpSurface& surface, const std::uint8_t* input) {
    process(surface, reinterpret_cast<const std::int8_t*>(input));
}

}  // namespace dlavp::datapath::simd::HWY_NAMESPACE::sdp
HWY_AFTER_NAMESPACE();
#endif
#endif

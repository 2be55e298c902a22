// Included once for each instruction set, as Highway prescribes.
#if defined(DLAVP_SIMD_SDP) == defined(HWY_TARGET_TOGGLE)
#ifdef DLAVP_SIMD_SDP
#undef DLAVP_SIMD_SDP
#else
#define DLAVP_SIMD_SDP
#endif

#include <hwy/highway.h>

#include <bit>

#include "dlavp/models/nvdla/datapath/simd/kernels.h"

#if HWY_TARGET != HWY_SCALAR
HWY_BEFORE_NAMESPACE();
namespace dlavp::datapath::simd::HWY_NAMESPACE::sdp {

namespace hn = hwy::HWY_NAMESPACE;

// SDP's products have up to 48 bits. Doubles hold them exactly, and unlike 64-bit integers have a fast vector multiply.
using Tag = hn::CappedTag<double, 8>;
using IntTag = hn::Rebind<std::int32_t, Tag>;
using Values = hn::Vec<Tag>;

constexpr std::size_t lanes = hn::MaxLanes(Tag());
/// A batch of elements stays in registers through all the steps. The least is a whole number of atoms of any size.
constexpr std::size_t least_batch = SdpSurface::batch;
constexpr std::size_t longest_batch = lanes == 8 ? 128 : least_batch;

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
HWY_NOINLINE void unpack_operands(const ElementStream& stream, std::size_t element, std::span<double> operands) {
    const std::uint8_t* first = stream.bytes + element * sizeof(T);
    const int above = static_cast<int>(32 - 8 * (stream.operand_offset + stream.operand_bytes));
    const int below = static_cast<int>(32 - 8 * stream.operand_bytes);
    const ElementStream terms = stream;
    for (std::size_t i = 0; i < operands.size(); i += lanes) {
        const auto field = hn::ShiftRightSame(hn::ShiftLeftSame(load_integers<T>(first + i * sizeof(T)), above), below);
        Values operand = hn::PromoteTo(Tag(), field);
        if (terms.converts) {
            operand = hn::Round((operand - hn::Set(Tag(), terms.offset)) * hn::Set(Tag(), terms.scale));
            operand = hn::Clamp(operand, hn::Set(Tag(), INT32_MIN), hn::Set(Tag(), INT32_MAX));
        }
        hn::Store(operand * hn::Set(Tag(), terms.factor), Tag(), &operands[i]);
    }
}

/// Operands that repeat after `mask` + 1 elements.
struct Repeating {
    const double* values;
    std::size_t mask;

    HWY_INLINE Values at(std::size_t element) const { return hn::LoadU(Tag(), values + (element & mask)); }
};

struct Constant {
    Values value;

    HWY_INLINE Values at(std::size_t /*element*/) const { return value; }
};

template <std::size_t elements>
struct Batch {
    static constexpr std::size_t vectors = elements / lanes;
    Values values[vectors];

    // On Arm, g++ cannot inline the default constructor of a vector into an implicit one.
    HWY_INLINE Batch() {}  // NOLINT(modernize-use-equals-default)

    template <typename T>
    HWY_INLINE void load(const T* input) {
#pragma GCC unroll 16
        for (std::size_t i = 0; i < vectors; ++i) values[i] = hn::PromoteTo(Tag(), load_integers<T>(input + i * lanes));
    }

    template <SdpAction action, typename Operands>
    HWY_INLINE void apply(const Operands& operands) {
        const Values rounding = hn::Set(Tag(), rounder);
#pragma GCC unroll 16
        for (std::size_t i = 0; i < vectors; ++i) {
            const Values operand = operands.at(i * lanes);
            Values& value = values[i];
            if constexpr (action == SdpAction::add) value = value + operand;
            if constexpr (action == SdpAction::max) value = hn::Max(value, operand);
            if constexpr (action == SdpAction::min) value = hn::Min(value, operand);
            if constexpr (action == SdpAction::multiply) value = hn::MulAdd(value, operand, rounding);
            if constexpr (action == SdpAction::multiply_negatives) {
                value =
                    hn::MulAdd(value, hn::IfThenElse(value < hn::Zero(Tag()), operand, hn::Set(Tag(), 1)), rounding);
            }
        }
    }

    template <typename Operands>
    HWY_INLINE void apply(SdpAction action, const Operands& operands) {
        if (action == SdpAction::add) return apply<SdpAction::add>(operands);
        if (action == SdpAction::multiply) return apply<SdpAction::multiply>(operands);
        if (action == SdpAction::max) return apply<SdpAction::max>(operands);
        if (action == SdpAction::min) return apply<SdpAction::min>(operands);
        apply<SdpAction::multiply_negatives>(operands);
    }

    /// A residual, which is the usual operand that differs from element to element.
    HWY_INLINE void add_bytes(const std::uint8_t* bytes, double factor) {
#pragma GCC unroll 16
        for (std::size_t i = 0; i < vectors; ++i) {
            const Values operand = hn::PromoteTo(Tag(), load_integers<std::int8_t>(bytes + i * lanes));
            values[i] = hn::MulAdd(operand, hn::Set(Tag(), factor), values[i]);
        }
    }

    HWY_INLINE void spill(double* room) const {
#pragma GCC unroll 16
        for (std::size_t i = 0; i < vectors; ++i) hn::Store(values[i], Tag(), room + i * lanes);
    }

    HWY_INLINE void refill(const double* room) {
#pragma GCC unroll 16
        for (std::size_t i = 0; i < vectors; ++i) values[i] = hn::Load(Tag(), room + i * lanes);
    }

    HWY_INLINE void store(std::uint8_t* output) const {
        const hn::Repartition<std::int32_t, Tag> words;
        const hn::Rebind<std::int8_t, decltype(words)> bytes;
#pragma GCC unroll 8
        for (std::size_t i = 0; i < vectors; i += 2) {
            const auto pair = hn::ConcatEven(words, hn::BitCast(words, values[i + 1]), hn::BitCast(words, values[i]));
#if HWY_TARGET == HWY_AVX3
            const hn::Vec<decltype(bytes)> saturated{
                _mm512_maskz_cvtsepi32_epi8(0xffff, pair.raw)};  // Highway takes three steps
#else
            const auto saturated = hn::DemoteTo(bytes, pair);
#endif
            hn::StoreU(saturated, bytes, reinterpret_cast<std::int8_t*>(output) + i * lanes);
        }
    }
};

template <std::size_t elements, typename T>
HWY_INLINE void process_batch(const SdpSurface& surface, const T* input, std::size_t element) {
    // Calls would clobber the registers, so the batch waits here meanwhile.
    HWY_ALIGN double waiting[elements];
    HWY_ALIGN double unpacked[elements];
    Batch<elements> batch;
    batch.load(input + element);
    for (const SdpStep& step : surface.steps) {
        const ElementStream& stream = step.per_element;
        if (step.per_channel) {
            batch.apply(step.action, Repeating{step.per_channel + surface.first_channel, surface.lanes - 1});
        } else if (step.lut) {
            batch.spill(waiting);
            for (double& value : waiting) value = step.lut->look_up(static_cast<std::int32_t>(value));
            batch.refill(waiting);
        } else if (!stream.bytes) {
            batch.apply(step.action, Constant{hn::Set(Tag(), step.constant)});
        } else if (step.action == SdpAction::add && stream.element_bytes == 1 && !stream.converts) {
            batch.add_bytes(stream.bytes + surface.first_element + element, stream.factor);
        } else {
            batch.spill(waiting);
            const auto unpack = stream.element_bytes == 1   ? unpack_operands<std::int8_t>
                                : stream.element_bytes == 2 ? unpack_operands<std::int16_t>
                                                            : unpack_operands<std::int32_t>;
            unpack(stream, surface.first_element + element, {unpacked, elements});
            batch.refill(waiting);
            batch.apply(step.action, Repeating{unpacked, elements - 1});
        }
    }
    batch.store(surface.output + element);
}

using FloatTag = hn::CappedTag<float, 16>;

/// The channels of the elements from `element` on.
HWY_INLINE hn::Vec<FloatTag> load_channels(const SdpSurface& surface, const float* channels, std::size_t element) {
    const auto at = [&](std::size_t i) { return channels + surface.first_channel + (i & (surface.lanes - 1)); };
    if constexpr (hn::MaxLanes(FloatTag()) <= piece_lanes) return hn::LoadU(FloatTag(), at(element));
    const hn::Half<FloatTag> half;
    return hn::Combine(FloatTag(), hn::LoadU(half, at(element + hn::MaxLanes(half))), hn::LoadU(half, at(element)));
}

template <typename T>
HWY_NOINLINE void settle_doubt(const SdpSurface& surface, const T* input, std::size_t element) {
    process_batch<least_batch>(surface, input, element);
}

/// Stores the whole parts of a batch of estimates, less the origin.
HWY_INLINE void store_estimates(const hn::Vec<hn::RebindToUnsigned<FloatTag>>* bits, std::uint8_t* output) {
    const auto whole = [&](std::size_t i) HWY_ATTR { return hn::ShiftRight<SdpEstimate::fraction_bits>(bits[i]); };
#if HWY_TARGET == HWY_AVX2
    // Highway narrows one vector at a time, which takes three times as many shuffles.
    constexpr std::uint32_t origin =
        std::bit_cast<std::uint32_t>(float{SdpEstimate::origin}) >> SdpEstimate::fraction_bits;
    const auto pair = [&](std::size_t i) HWY_ATTR {
        return _mm256_sub_epi16(_mm256_packus_epi32(whole(i).raw, whole(i + 1).raw),
                                _mm256_set1_epi16(static_cast<std::int16_t>(origin)));
    };
    const __m256i order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(output),
                        _mm256_permutevar8x32_epi32(_mm256_packs_epi16(pair(0), pair(2)), order));
#else
    const hn::Rebind<std::uint8_t, FloatTag> bytes;
    constexpr std::size_t step = hn::MaxLanes(FloatTag());
#pragma GCC unroll 8
    for (std::size_t i = 0; i < least_batch / step; ++i)
        hn::StoreU(hn::TruncateTo(bytes, whole(i)) ^ hn::Set(bytes, 0x80), bytes, output + i * step);
#endif
}

template <bool has_residuals, typename T>
HWY_NOINLINE void estimate(const SdpSurface& surface, const T* input) {
    const FloatTag d;
    const hn::RebindToSigned<FloatTag> integers;
    const hn::RebindToUnsigned<FloatTag> words;
    constexpr std::size_t step = hn::MaxLanes(d);
    constexpr std::size_t vectors = least_batch / step;
    const auto floats_at = [&]<typename Element>(const Element* from) HWY_ATTR {
        const auto loaded = hn::LoadU(hn::Rebind<Element, FloatTag>(), from);
        if constexpr (sizeof(Element) == sizeof(float)) {
            return hn::ConvertTo(d, loaded);
        } else {
            return hn::ConvertTo(d, hn::PromoteTo(integers, loaded));
        }
    };
    const SdpEstimate line = *surface.estimate;
    hn::Vec<FloatTag> gains[vectors];
    hn::Vec<FloatTag> biases[vectors];
#pragma GCC unroll 8
    for (std::size_t i = 0; i < vectors; ++i) {
        gains[i] = load_channels(surface, line.gains, i * step);
        biases[i] = load_channels(surface, line.biases, i * step);
    }
    const auto* residuals =
        has_residuals ? reinterpret_cast<const std::int8_t*>(line.residuals) + surface.first_element : nullptr;
    std::uint8_t* output = surface.output;
    for (std::size_t first = 0, end = surface.elements; first < end; first += least_batch) {
        const auto certain = hn::Set(words, line.certain);
        auto least = certain;
        hn::Vec<decltype(words)> bits[vectors];
#pragma GCC unroll 8
        for (std::size_t i = 0; i < vectors; ++i) {
            const std::size_t element = first + i * step;
            auto value = hn::MulAdd(floats_at(input + element), gains[i], biases[i]);
            if constexpr (has_residuals)
                value = hn::MulAdd(floats_at(residuals + element), hn::Set(d, line.residual_gain), value);
            bits[i] = hn::BitCast(words, hn::Clamp(value, hn::Set(d, line.low), hn::Set(d, line.high)));
            least = hn::Min(least, bits[i] & certain);
        }
        store_estimates(bits, output + first);
        if (HWY_UNLIKELY(!hn::AllFalse(words, least == hn::Zero(words)))) settle_doubt(surface, input, first);
    }
}

template <typename T>
HWY_INLINE void process(const SdpSurface& shared_surface, const T* input) {
    if (const SdpEstimate& line = *shared_surface.estimate; line.gains) {
        return line.residuals ? estimate<true>(shared_surface, input) : estimate<false>(shared_surface, input);
    }
    const SdpSurface surface = shared_surface;
    std::size_t element = 0;
    if constexpr (longest_batch != least_batch) {
        for (; element + longest_batch < surface.elements + least_batch; element += longest_batch) {
            process_batch<longest_batch>(surface, input, element);
        }
    }
    for (; element < surface.elements; element += least_batch) process_batch<least_batch>(surface, input, element);
}

inline void from_sums(const SdpSurface& surface, const std::int32_t* input) { process(surface, input); }

inline void from_bytes(const SdpSurface& surface, const std::uint8_t* input) {
    process(surface, reinterpret_cast<const std::int8_t*>(input));
}

}  // namespace dlavp::datapath::simd::HWY_NAMESPACE::sdp
HWY_AFTER_NAMESPACE();
#endif
#endif

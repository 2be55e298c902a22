#include "dlavp/firmware/loadable/view.h"

#include "dlavp/firmware/loadable/half.h"
#include "dlavp/firmware/operators/maths.h"

namespace dlavp::loadable {
namespace {

/// Calls visit(stored element, index in the tensor). Strides are multiples of the element's size.
template <typename Element, typename Byte, typename Visit>
void for_each_stored(const Layout& shared_layout, Byte* stored, Visit visit) {
    // For all the compiler knows, storing a byte changes anything but a local copy.
    const Layout layout = shared_layout;
    for_each_element(
        layout, [&](uint32_t offset, uint32_t index) { visit(*reinterpret_cast<Element*>(stored + offset), index); });
}

/// Ties go to even, and not-a-number gives 0. From 2^22 on, only the sign counts. It takes one float operation.
int32_t nearest_integer(float x) {
    constexpr float rounder = 0x1.8p23F;
    constexpr int32_t far = 1 << 22;
    const auto bits = __builtin_bit_cast(int32_t, x);
    if ((bits & INT32_MAX) < __builtin_bit_cast(int32_t, static_cast<float>(far))) {
        return __builtin_bit_cast(int32_t, x + rounder) - __builtin_bit_cast(int32_t, rounder);
    }
    if (operators::maths::is_nan(x)) return 0;
    return bits < 0 ? -far : far;
}

template <typename Integer>
void pack_integers(const Layout& layout, const float* tensor, uint8_t* stored) {
    namespace maths = operators::maths;
    constexpr int32_t most = (1 << (8 * sizeof(Integer) - 1)) - 1;
    // The whole part of the zero point is added after rounding, as in ONNX, so that it does not decide ties.
    const int32_t whole = maths::to_integer(layout.zero_point);
    const float fraction = layout.zero_point - static_cast<float>(whole);
    const bool fractional = fraction != 0;
    const float scale = layout.scale;
    for_each_stored<Integer>(layout, stored, [=](Integer& element, uint32_t index) {
        const float steps = tensor[index] / scale;
        element = static_cast<Integer>(
            maths::clamp(nearest_integer(fractional ? steps + fraction : steps) + whole, -most - 1, most));
    });
}

template <typename Integer>
void unpack_integers(const Layout& layout, const uint8_t* stored, float* tensor) {
    // A float operation takes the host as long as dozens of look-ups.
    constexpr uint32_t codes = 256;
    if (sizeof(Integer) == 1 && layout.size.positions() * layout.size.channels > 2 * codes) {
        float values[codes];
        for (uint32_t code = 0; code < codes; ++code)
            values[code] = (static_cast<float>(static_cast<int8_t>(code)) - layout.zero_point) * layout.scale;
        return for_each_stored<const uint8_t>(layout, stored,
                                              [&](uint8_t code, uint32_t index) { tensor[index] = values[code]; });
    }
    for_each_stored<const Integer>(layout, stored, [&](Integer element, uint32_t index) {
        tensor[index] = (static_cast<float>(element) - layout.zero_point) * layout.scale;
    });
}

template <uint32_t Words>
void copy_atoms(const uint32_t* from, uint8_t* to, uint32_t atoms, uint32_t words, uint32_t stride) {
    for (const uint32_t* end = from + atoms * words; from != end; to += stride) {
        for (auto *word = reinterpret_cast<uint32_t*>(to), *last = word + words; word != last;
             word += Words, from += Words) {
#pragma GCC unroll 8
            for (uint32_t i = 0; i < Words; ++i) word[i] = from[i];
        }
    }
}

}  // namespace

void pack(const Layout& layout, const float* tensor, uint8_t* stored) {
    const bool scaled = layout.scale != 1 || layout.zero_point != 0;
    const auto real = [&](uint32_t index) {
        return scaled ? tensor[index] / layout.scale + layout.zero_point : tensor[index];
    };
    switch (layout.type) {
        case ElementType::int8:
            return pack_integers<int8_t>(layout, tensor, stored);
        case ElementType::int16:
            return pack_integers<int16_t>(layout, tensor, stored);
        case ElementType::fp16:
            return for_each_stored<uint16_t>(layout, stored, [&](uint16_t& e, uint32_t i) { e = to_half(real(i)); });
        case ElementType::fp32:
            return for_each_stored<float>(layout, stored, [&](float& e, uint32_t i) { e = real(i); });
    }
}

void look_up(const Layout& layout, const float* indices, const uint32_t* rows, int32_t row_count, uint8_t* stored) {
    const uint32_t atoms = arch::divide_up(layout.size.channels, layout.lanes);
    const uint32_t words = layout.position_stride / sizeof(uint32_t);
    // Most of the time goes into loop overhead unless the length of an atom is known.
    const auto copy = words % 8 == 0 ? copy_atoms<8> : copy_atoms<look_up_grain / sizeof(uint32_t)>;
    for (uint32_t y = 0; y < layout.size.height; ++y) {
        for (uint32_t x = 0; x < layout.size.width; ++x) {
            const int32_t index = operators::maths::to_integer(*indices++);
            const int32_t row =
                operators::maths::clamp<int32_t>(index < 0 ? index + row_count : index, 0, row_count - 1);
            copy(rows + static_cast<uint32_t>(row) * atoms * words, stored + layout.offset(0, y, x), atoms, words,
                 layout.surface_stride);
        }
    }
}

void unpack(const Layout& layout, const uint8_t* stored, float* tensor) {
    const bool scaled = layout.scale != 1 || layout.zero_point != 0;
    const bool adds = layout.is_addend();
    const auto store = [&](float element, uint32_t i) {
        const float value = scaled ? (element - layout.zero_point) * layout.scale : element;
        tensor[i] = adds ? tensor[i] + value : value;
    };
    switch (layout.type) {
        case ElementType::int8:
            if (adds) return for_each_stored<const int8_t>(layout, stored, store);
            return unpack_integers<int8_t>(layout, stored, tensor);
        case ElementType::int16:
            return unpack_integers<int16_t>(layout, stored, tensor);
        case ElementType::fp16:
            return for_each_stored<const uint16_t>(layout, stored,
                                                   [&](uint16_t e, uint32_t i) { store(from_half(e), i); });
        case ElementType::fp32:
            return for_each_stored<const float>(layout, stored, store);
    }
}

}  // namespace dlavp::loadable

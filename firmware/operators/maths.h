#pragma once

#include <stdint.h>

// Elementary functions in single precision, good to a few units in the last place (erf and pow: about 1e-6).
namespace dlavp::operators::maths {

inline constexpr float infinity = __builtin_inff();
inline constexpr float not_a_number = __builtin_nanf("");
inline constexpr uint32_t sign_bit = 0x80000000;

constexpr uint32_t bits_of(float x) { return __builtin_bit_cast(uint32_t, x); }
constexpr float from_bits(uint32_t bits) { return __builtin_bit_cast(float, bits); }
constexpr float abs(float x) { return from_bits(bits_of(x) & ~sign_bit); }
constexpr float copy_sign(float magnitude, float sign) {
    return from_bits(bits_of(abs(magnitude)) | (bits_of(sign) & sign_bit));
}
constexpr bool is_nan(float x) { return bits_of(abs(x)) > bits_of(infinity); }

/// If either is not a number, these give `a`.
template <typename Number>
constexpr Number max(Number a, Number b) {
    return a < b ? b : a;
}
template <typename Number>
constexpr Number min(Number a, Number b) {
    return b < a ? b : a;
}
template <typename Number>
constexpr Number clamp(Number x, Number lowest, Number highest) {
    return min(max(x, lowest), highest);
}

/// Ties go to the even neighbour: from 2^23 on, the addition itself rounds that way.
constexpr float round(float x) { return abs(x) < 0x1p23F ? copy_sign(abs(x) + 0x1p23F - 0x1p23F, x) : x; }

/// Truncates, saturating at +-2^30. Not-a-number gives 0.
constexpr int32_t to_integer(float x) { return is_nan(x) ? 0 : static_cast<int32_t>(clamp(x, -0x1p30F, 0x1p30F)); }

float truncate(float x);
float floor(float x);
float ceil(float x);
float fmod(float a, float b);
float sqrt(float x);
float exp(float x);
float expm1(float x);
float log(float x);
float log1p(float x);
float pow(float base, float exponent);
float tanh(float x);
float erf(float x);
float sin(float x);
float cos(float x);
float atan(float x);

}  // namespace dlavp::operators::maths

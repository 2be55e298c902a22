#include "maths.h"

namespace dlavp::operators::maths {
namespace {

constexpr int32_t fraction_bits = 23;
constexpr int32_t exponent_bias = 127;
constexpr uint32_t hidden_bit = 1U << fraction_bits;
constexpr double pi = 3.14159265358979323846;

// The first part of ln 2 is short enough to be multiplied by any exponent exactly.
constexpr float ln2_head = 0x1.62ep-1F;
constexpr float ln2_tail = 0.693147180559945309417 - 0x1.62ep-1;

/// Coefficients run from the constant term up.
template <int count>
float polynomial(float x, const float (&coefficients)[count]) {
    float sum = coefficients[count - 1];
    for (int i = count - 2; i >= 0; --i) sum = sum * x + coefficients[i];
    return sum;
}

float power_of_two(int32_t exponent) {
    return from_bits(static_cast<uint32_t>(exponent + exponent_bias) << fraction_bits);
}

/// This is a positive finite number as significand * 2^(exponent - 23), with the significand's bit 23 set.
struct Parts {
    uint32_t significand = 0;
    int32_t exponent = 0;
};

Parts parts_of(float x) {
    const int32_t boost = bits_of(x) < hidden_bit ? 24 : 0;
    const uint32_t bits = bits_of(boost != 0 ? x * power_of_two(boost) : x);
    return {(bits & (hidden_bit - 1)) | hidden_bit,
            static_cast<int32_t>(bits >> fraction_bits) - exponent_bias - boost};
}

/// This holds for |x| up to ln(2) / 2.
float small_expm1(float x) {
    static constexpr float series[] = {1.0F / 2, 1.0F / 6, 1.0F / 24, 1.0F / 120, 1.0F / 720, 1.0F / 5040};
    return x + x * x * polynomial(x, series);
}

float whole_power(float base, int32_t exponent) {
    float result = 1;
    for (int32_t rest = exponent < 0 ? -exponent : exponent; rest != 0; rest /= 2) {
        if (rest % 2 != 0) result *= base;
        if (rest > 1) base *= base;
    }
    return exponent < 0 ? 1 / result : result;
}

/// sin(x + quarter_turns * pi / 2). Beyond 2^30, where neighbouring floats are many turns apart, only the range holds.
float shifted_sine(float x, int32_t quarter_turns) {
    static constexpr float sine[] = {1, -1.0F / 6, 1.0F / 120, -1.0F / 5040, 1.0F / 362880};
    static constexpr float cosine[] = {1, -1.0F / 2, 1.0F / 24, -1.0F / 720, 1.0F / 40320, -1.0F / 3628800};
    if (!(abs(x) < infinity)) return not_a_number;
    if (abs(x) > 0x1p30F) x = fmod(x, static_cast<float>(2 * pi));
    const auto quadrant = static_cast<int32_t>(x * (2 / pi) + (x < 0 ? -0.5 : 0.5));
    const auto rest = static_cast<float>(x - quadrant * (pi / 2));
    const int32_t phase = quadrant + quarter_turns;
    const float value = (phase & 1) != 0 ? polynomial(rest * rest, cosine) : rest * polynomial(rest * rest, sine);
    return (phase & 2) != 0 ? -value : value;
}

}  // namespace

float truncate(float x) {
    const int32_t exponent = static_cast<int32_t>(bits_of(abs(x)) >> fraction_bits) - exponent_bias;
    if (exponent >= fraction_bits) return x;
    return from_bits(bits_of(x) & (exponent < 0 ? sign_bit : ~((hidden_bit - 1) >> exponent)));
}

float floor(float x) { return truncate(x) > x ? truncate(x) - 1 : truncate(x); }

float ceil(float x) { return -floor(-x); }

float fmod(float a, float b) {
    float rest = abs(a);
    const float divisor = abs(b);
    if (!(rest < infinity) || !(divisor > 0)) return not_a_number;
    if (rest < divisor) return a;
    float multiple = divisor;
    while (multiple * 2 <= rest) multiple *= 2;
    // Each subtraction is exact, because its operands are within a factor of two.
    while (rest >= divisor) {
        if (rest >= multiple) rest -= multiple;
        multiple /= 2;
    }
    return copy_sign(rest, a);
}

float sqrt(float x) {
    if (x == 0 || x == infinity) return x;
    if (!(x > 0)) return not_a_number;
    // Long division for roots gives 25 bits. No root is a tie, so the last bit rounds correctly.
    const Parts parts = parts_of(x);
    uint32_t rest = parts.significand << (1 + (parts.exponent & 1));
    uint32_t root = 0;
    for (uint32_t bit = hidden_bit << 1; bit != 0; bit >>= 1) {
        const uint32_t trial = 2 * root + bit;
        if (trial <= rest) {
            rest -= trial;
            root += bit;
        }
        rest <<= 1;
    }
    return from_bits(bits_of(power_of_two(parts.exponent >> 1)) - hidden_bit + (root + 1) / 2);
}

/// This works in fixed point, because the host has no floating-point unit and Softmax ends most networks.
float exp(float x) {
    constexpr uint64_t log2_e = 0xB8AA3B29;  // times 2^31
    // ln(2)^i / i!, times 2^32, from i = 9 down to 1.
    static constexpr uint32_t series[] = {437,      5676,      65510,      661577,    5726720,
                                          41309550, 238388332, 1031764991, 2977044472};
    const uint32_t size = bits_of(abs(x));
    if (is_nan(x)) return x;
    if (size > bits_of(105)) return size == bits_of(x) ? infinity : 0;
    if (size < bits_of(0x1p-26F)) return 1;
    // x / ln 2, with 32 bits of fraction.
    const int32_t exponent = static_cast<int32_t>(size >> fraction_bits) - exponent_bias;
    const auto scaled =
        static_cast<int64_t>((size % hidden_bit + hidden_bit) * log2_e >> (fraction_bits - 1 - exponent));
    const int64_t power = size == bits_of(x) ? scaled : -scaled;
    const auto doublings = static_cast<int32_t>(power >> 32);
    uint32_t fraction = 0;
    for (const uint32_t term : series) fraction = uint64_t{fraction + term} * static_cast<uint32_t>(power) >> 32;
    if (doublings > exponent_bias) return infinity;
    const uint32_t rounded = ((fraction >> (31 - fraction_bits)) + 1) / 2;
    if (doublings > -exponent_bias) return from_bits(bits_of(power_of_two(doublings)) + rounded);
    return from_bits(bits_of(power_of_two(doublings + 64)) + rounded) * power_of_two(-64);
}

float expm1(float x) { return abs(x) < 0.34F ? small_expm1(x) : exp(x) - 1; }

float log(float x) {
    static constexpr float series[] = {2, 2.0F / 3, 2.0F / 5, 2.0F / 7, 2.0F / 9};
    if (x == 0) return -infinity;
    if (!(x > 0)) return not_a_number;
    if (x == infinity) return x;
    const Parts parts = parts_of(x);
    const int32_t above_root_two = parts.significand > 0xB504F3 ? 1 : 0;
    const float mantissa = from_bits(bits_of(power_of_two(-above_root_two)) + parts.significand - hidden_bit);
    const auto exponent = static_cast<float>(parts.exponent + above_root_two);
    const float ratio = (mantissa - 1) / (mantissa + 1);
    return exponent * ln2_head + (exponent * ln2_tail + ratio * polynomial(ratio * ratio, series));
}

float log1p(float x) {
    const float sum = 1 + x;
    if (sum == 1 || sum == infinity) return x;
    // The quotient undoes the rounding of the sum.
    return log(sum) * (x / (sum - 1));
}

float pow(float base, float exponent) {
    const bool whole = truncate(exponent) == exponent;
    if (whole && abs(exponent) <= 64) return whole_power(base, static_cast<int32_t>(exponent));
    if (exponent == 0.5F) return sqrt(base);
    if (base < 0 && !whole) return not_a_number;
    const float magnitude = abs(base) == 1 ? 1 : exp(exponent * log(abs(base)));
    return base < 0 && abs(fmod(exponent, 2)) == 1 ? -magnitude : magnitude;
}

float tanh(float x) {
    const float decay = expm1(-2 * abs(x));
    return copy_sign(decay / (decay + 2), x);
}

float erf(float x) {
    static constexpr float series[] = {
        1,           -1.0F / 3,     1.0F / 10,     -1.0F / 42,     1.0F / 216, -1.0F / 1320,
        1.0F / 9360, -1.0F / 75600, 1.0F / 685440, -1.0F / 6894720};
    // Abramowitz and Stegun, formula 7.1.26.
    static constexpr float tail[] = {0.254829592F, -0.284496736F, 1.421413741F, -1.453152027F, 1.061405429F};
    if (abs(x) < 1) return 1.128379167F * x * polynomial(x * x, series);
    const float t = 1 / (1 + 0.3275911F * abs(x));
    return copy_sign(1 - t * polynomial(t, tail) * exp(-x * x), x);
}

float sin(float x) { return shifted_sine(x, 0); }

float cos(float x) { return shifted_sine(x, 1); }

float atan(float x) {
    static constexpr float series[] = {1,          -1.0F / 3, 1.0F / 5,   -1.0F / 7, 1.0F / 9,
                                       -1.0F / 11, 1.0F / 13, -1.0F / 15, 1.0F / 17};
    float rest = abs(x);
    float angle = 0;
    if (rest > 2.4142136F) {
        angle = static_cast<float>(pi / 2);
        rest = -1 / rest;
    } else if (rest > 0.4142136F) {
        angle = static_cast<float>(pi / 4);
        rest = (rest - 1) / (rest + 1);
    }
    return copy_sign(angle + rest * polynomial(rest * rest, series), x);
}

}  // namespace dlavp::operators::maths

#include "dlavp/models/cpu_host/hart/float_unit.h"

#include <cmath>
#include <limits>
#include <optional>

namespace dlavp::cpu_host {
namespace {

using FloatKind = FloatOperation::Kind;

std::uint64_t unboxed(std::uint64_t bits) {
    return bits == boxed(bits) ? bits & UINT32_MAX : ieee::binary32.canonical_nan();
}

std::uint64_t extended_word(std::uint64_t bits) { return static_cast<std::uint64_t>(static_cast<std::int32_t>(bits)); }

/// The machine's own arithmetic is far quicker. With rounding to nearest, a result well within the normal range can
/// raise no flag but inexact, so it serves once that is set.
template <typename Real, typename Bits>
std::optional<std::uint64_t> natively(FloatKind kind, std::uint64_t a, std::uint64_t b, std::uint64_t c) {
    const auto real = [](std::uint64_t bits) { return std::bit_cast<Real>(static_cast<Bits>(bits)); };
    Real result = 0;
    if (kind == FloatKind::multiply_add) result = std::fma(real(a), real(b), real(c));
    if (kind == FloatKind::add) result = real(a) + real(b);
    if (kind == FloatKind::multiply) result = real(a) * real(b);
    if (kind == FloatKind::divide) result = real(a) / real(b);
    if (kind == FloatKind::square_root) result = std::sqrt(real(a));
    if (!std::isfinite(result) || std::abs(result) <= std::numeric_limits<Real>::min()) return std::nullopt;
    return std::bit_cast<Bits>(result);
}

std::uint64_t calculate(ieee::Arithmetic& arithmetic, FloatOperation operation, std::uint64_t a, std::uint64_t b,
                        std::uint64_t c) {
    using enum FloatOperation::Kind;
    const std::uint64_t sign = arithmetic.format.sign();
    FloatKind kind = operation.kind;
    if (kind == negated_multiply_subtract || kind == negated_multiply_add) a ^= sign;
    if (kind == multiply_subtract || kind == negated_multiply_add) c ^= sign;
    if (kind == subtract) b ^= sign;
    if (kind <= subtract) kind = kind < add ? multiply_add : add;

    if (arithmetic.rounding == ieee::Rounding::nearest_even && (arithmetic.flags & ieee::inexact) != 0) {
        const auto result = operation.is_double ? natively<double, std::uint64_t>(kind, a, b, c)
                                                : natively<float, std::uint32_t>(kind, a, b, c);
        if (result) return *result;
    }
    if (kind == multiply_add) return arithmetic.multiply_add(a, b, c);
    if (kind == add) return arithmetic.add(a, b);
    if (kind == multiply) return arithmetic.multiply(a, b);
    return kind == divide ? arithmetic.divide(a, b) : arithmetic.square_root(a);
}

std::uint64_t operate(ieee::Arithmetic& arithmetic, FloatOperation operation, std::uint64_t raw, std::uint64_t second,
                      std::uint64_t third) {
    using enum FloatOperation::Kind;
    using ieee::Order;
    const bool wide = operation.is_double;
    const auto operand = [=](std::uint64_t bits) { return wide ? bits : unboxed(bits); };
    const auto result = [=](std::uint64_t bits) { return wide ? bits : boxed(bits); };
    const std::uint64_t a = operand(raw);
    const std::uint64_t b = operand(second);
    const std::uint64_t sign = arithmetic.format.sign();
    const FloatKind kind = operation.kind;
    // clang-format off
    switch (kind) {
        case from_other_format:
            return wide ? arithmetic.convert(ieee::binary32, unboxed(raw)) : boxed(arithmetic.convert(ieee::binary64, raw));
        case to_word: case to_unsigned_word: return extended_word(arithmetic.to_integer(a, 32, kind == to_word));
        case to_long: case to_unsigned_long: return arithmetic.to_integer(a, 64, kind == to_long);
        case from_word: return result(arithmetic.from_integer(extended_word(raw), true));
        case from_unsigned_word: return result(arithmetic.from_integer(raw & UINT32_MAX, false));
        case from_long: case from_unsigned_long: return result(arithmetic.from_integer(raw, kind == from_long));
        case copy_sign: return result((a & ~sign) | (b & sign));
        case copy_negated_sign: return result((a & ~sign) | (~b & sign));
        case xor_sign: return result(a ^ (b & sign));
        case minimum: case maximum: return result(arithmetic.extreme(a, b, kind == maximum));
        case less_or_equal: return arithmetic.compare(a, b, false) <= Order::equal ? 1 : 0;
        case less: return arithmetic.compare(a, b, false) == Order::less ? 1 : 0;
        case equal: return arithmetic.compare(a, b, true) == Order::equal ? 1 : 0;
        case move_to_integer: return wide ? raw : extended_word(raw);
        case classify: return arithmetic.classify(a);
        case move_from_integer: return result(raw);
        default: return result(calculate(arithmetic, operation, a, b, operand(third)));
    }
    // clang-format on
}

}  // namespace

std::uint64_t execute_float(FloatOperation operation, ieee::Rounding rounding, std::uint64_t a, std::uint64_t b,
                            std::uint64_t c, std::uint8_t& flags) {
    ieee::Arithmetic arithmetic{operation.is_double ? ieee::binary64 : ieee::binary32, rounding, flags};
    const std::uint64_t result = operate(arithmetic, operation, a, b, c);
    flags = arithmetic.flags;
    return result;
}

}  // namespace dlavp::cpu_host

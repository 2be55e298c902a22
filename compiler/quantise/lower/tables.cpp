#include "dlavp/compiler/quantise/lower/tables.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <span>

#include "dlavp/compiler/quantise/lower/numbers.h"

namespace dlavp::compiler {
namespace {

constexpr int coarse_steps = arch::Lut::le_entries - 1;
constexpr int fine_steps = arch::Lut::lo_entries - 1;

/// Entry i lies at start + i * 2^select.
struct TableSpan {
    double start = 0;
    int select = 0;

    double at(double index) const { return start + std::ldexp(index, select); }
};

/// Beyond the expected inputs a function may be undefined; it then stays at its last value.
double value_at(const TableTarget& target, double x) {
    const double value = target.function(x);
    return std::isnan(value) ? target.function(std::clamp(x, target.low, target.high)) : value;
}

/// Gives the largest error of interpolating between two entries, over the expected inputs.
double interpolation_error(const TableTarget& target, const TableSpan& span, int index) {
    const double left = value_at(target, span.at(index));
    const double right = value_at(target, span.at(index + 1));
    double worst = 0;
    for (const double part : {0.25, 0.5, 0.75}) {
        const double x = span.at(index + part);
        if (x < target.low || x > target.high) continue;
        const double error = std::abs(left + part * (right - left) - value_at(target, x));
        worst = std::max(worst, std::min(error, 1e30) * (target.times_root ? std::sqrt(x) : 1));
    }
    return worst;
}

TableSpan coarse_span(const TableTarget& target, int least_select) {
    const double margin = std::max({target.high - target.low, std::abs(target.high) / 64, 1e-12}) / 8;
    const double high = target.high + margin;
    // Many functions end or break at 0, so positive inputs get no room below.
    const double low = target.low >= 0 ? target.low : target.low - margin;
    const int select = std::max(std::ilogb((high - low) / (coarse_steps - 1)) + 1, least_select);
    const double aligned = std::ldexp(std::floor(std::ldexp(low, -select)), select);
    const bool is_defined = std::isfinite(target.function(aligned));
    return {is_defined ? aligned : (least_select >= 0 ? std::ceil(low) : low), select};
}

/// Tries the fine table over 1, 2, 4 and more steps of the coarse one, each time where those are worst.
TableSpan fine_span(const TableTarget& target, const TableSpan& coarse, int least_select) {
    double errors[coarse_steps];
    for (int i = 0; i < coarse_steps; ++i) errors[i] = interpolation_error(target, coarse, i);
    TableSpan best{coarse.start, coarse.select - 2};
    double least = std::numeric_limits<double>::infinity();
    for (int width = coarse_steps, select = best.select; width >= 1 && select >= least_select; width /= 2, --select) {
        const auto error_outside = [&](int first) {
            double worst = 0;
            for (int i = 0; i < coarse_steps; ++i)
                worst = std::max(worst, i < first || i >= first + width ? errors[i] : 0);
            return worst;
        };
        int first = 0;
        for (int i = 1; i + width <= coarse_steps; ++i) first = error_outside(i) < error_outside(first) ? i : first;
        const TableSpan span{coarse.at(first), select};
        double error = error_outside(first);
        for (int i = 0; i < fine_steps; ++i) error = std::max(error, interpolation_error(target, span, i));
        if (!(error < least)) continue;
        least = error;
        best = span;
    }
    return best;
}

struct TableFormat {
    std::int16_t (*entry)(double) = nullptr;
    std::int64_t (*position)(double) = nullptr;
};

constexpr TableFormat integer_format{to_int16, [](double x) -> std::int64_t { return to_int32(x); }};
constexpr TableFormat half_format{
    [](double y) { return to_half(static_cast<float>(y)); },
    [](double x) -> std::int64_t { return std::bit_cast<std::int32_t>(static_cast<float>(x)); }};

arch::Lut fill_tables(const TableTarget& target, const TableSpan& coarse, const TableSpan& fine,
                      const TableFormat& format) {
    const auto fill = [&](const TableSpan& span, std::span<std::int16_t> entries) {
        for (std::size_t i = 0; i < entries.size(); ++i) entries[i] = format.entry(value_at(target, span.at(i)));
        return arch::LutRange{.start = format.position(span.start),
                              .end = format.position(span.at(entries.size() - 1)),
                              .index_select = static_cast<std::int8_t>(span.select)};
    };
    arch::Lut lut{.le_is_linear = true, .hybrid_priority = arch::LutTableId::lo};
    lut.le = fill(coarse, lut.le_table);
    lut.lo = fill(fine, lut.lo_table);
    return lut;
}

}  // namespace

arch::Lut integer_tables(const TableTarget& target) {
    const TableSpan coarse = coarse_span(target, 2);
    return fill_tables(target, coarse, fine_span(target, coarse, 0), integer_format);
}

arch::Lut half_tables(const TableTarget& target) {
    constexpr int least_select = -100;
    const TableSpan coarse = coarse_span(target, least_select);
    arch::Lut lut = fill_tables(target, coarse, fine_span(target, coarse, least_select), half_format);
    const auto slope = [&](int index) {
        const double rise = value_at(target, coarse.at(index + 1)) - value_at(target, coarse.at(index));
        return half_format.entry(std::ldexp(rise, -coarse.select));
    };
    lut.le.underflow.scale = slope(0);
    lut.le.overflow.scale = slope(coarse_steps - 1);
    return lut;
}

arch::Lut code_table(const std::function<double(double)>& function) {
    return fill_tables({function, INT8_MIN, INT8_MAX}, {INT8_MIN, 2}, {INT8_MIN, 0}, integer_format);
}

}  // namespace dlavp::compiler

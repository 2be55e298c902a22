#include "dlavp/compiler/quantise/scales/ranges.h"

#include <cmath>

namespace dlavp::compiler {
namespace {

/// This is the share of the values that `RangeMethod::percentile` clips at each end.
constexpr double clipped_share = 1e-4;
/// Clipping errors all point one way and hit the strongest features, and new data reach further than the samples did.
constexpr double clipping_weight = 4;
/// This is the most of its energy that a tensor loses at each end for the sake of those that share its scale.
constexpr double most_sacrificed = 0.02 * 0.02;

/// Weighted values in equal bins, addressed by the edges between them.
class Distribution {
public:
    static constexpr int last_edge = Histogram::bins;

    Distribution(const std::vector<const Histogram*>& histograms, bool by_energy)
        : range_(histograms[0]->range), masses_(Histogram::bins) {
        for (const Histogram* histogram : histograms) {
            double total = 0;
            for (int bin = 0; bin < last_edge; ++bin)
                total += histogram->counts[bin] * (by_energy ? centre(bin) * centre(bin) : 1);
            for (int bin = 0; total > 0 && bin < last_edge; ++bin) masses_[bin] += histogram->counts[bin] / total;
        }
        for (int bin = 0; bin < last_edge; ++bin) {
            const Moments& before = sums_.back();
            const double mass = masses_[bin];
            sums_.push_back({before.mass + mass, before.first + mass * centre(bin),
                             before.second + mass * centre(bin) * centre(bin)});
        }
    }

    double edge(int index) const { return range_.low + (double{range_.high} - range_.low) * index / last_edge; }
    double mass_below(int index) const { return sums_[index].mass; }

    /// Gives the squared error of keeping the values between two edges.
    double error(int low, int high, bool symmetric) const {
        const double reach = std::max(-edge(low), edge(high));
        const double step = (symmetric ? 2 * reach : edge(high) - edge(low)) / UINT8_MAX;
        const double rounding = (mass_below(high) - mass_below(low)) * step * step / 12;
        return rounding + clipping_weight * (spread(0, low, edge(low)) + spread(high, last_edge, edge(high)));
    }

    /// Gives the narrowest range around 0 that clips no more than `energy` at each end.
    Range range_losing(double energy) const {
        int low = 0;
        int high = last_edge;
        while (edge(low + 1) < 0 && spread(0, low + 1, edge(low + 1)) <= energy) ++low;
        while (edge(high - 1) > 0 && spread(high - 1, last_edge, edge(high - 1)) <= energy) --high;
        return {static_cast<float>(edge(low)), static_cast<float>(edge(high))};
    }

private:
    struct Moments {
        double mass = 0;
        double first = 0;
        double second = 0;
    };

    double centre(int bin) const { return (edge(bin) + edge(bin + 1)) / 2; }
    double spread(int from, int to, double point) const {
        const Moments& a = sums_[from];
        const Moments& b = sums_[to];
        return b.second - a.second - 2 * point * (b.first - a.first) + point * point * (b.mass - a.mass);
    }

    Range range_;
    std::vector<double> masses_;
    std::vector<Moments> sums_{Moments{}};
};

Range percentile_range(const Distribution& values) {
    const double total = values.mass_below(Distribution::last_edge);
    int low = 0;
    int high = Distribution::last_edge;
    while (values.edge(low + 1) < 0 && values.mass_below(low + 1) < total * clipped_share) ++low;
    while (values.edge(high - 1) > 0 && total - values.mass_below(high - 1) < total * clipped_share) --high;
    return {static_cast<float>(values.edge(low)), static_cast<float>(values.edge(high))};
}

Range least_error_range(const Distribution& values, bool symmetric) {
    int low = 0;
    int high = Distribution::last_edge;
    double least = values.error(low, high, symmetric);
    const auto consider = [&](int new_low, int new_high) {
        const double error = values.error(new_low, new_high, symmetric);
        if (!(error < least)) return;
        least = error;
        low = new_low;
        high = new_high;
    };
    // Each end in turn; a symmetric range moves both at once.
    for (int round = 0; round < 3; ++round) {
        for (int edge = Distribution::last_edge; values.edge(edge) > 0; --edge) {
            consider(symmetric ? Distribution::last_edge - edge : low, edge);
        }
        for (int edge = 0; !symmetric && values.edge(edge) < 0; ++edge) consider(edge, high);
    }
    return {static_cast<float>(values.edge(low)), static_cast<float>(values.edge(high))};
}

}  // namespace

Range narrowed_range(const std::vector<const Histogram*>& histograms, RangeMethod method, bool symmetric) {
    if (method == RangeMethod::percentile) return percentile_range(Distribution(histograms, false));
    Range range = least_error_range(Distribution(histograms, true), symmetric);
    if (histograms.size() == 1) return range;
    for (const Histogram* one : histograms) range.widen(Distribution({one}, true).range_losing(most_sacrificed));
    return range;
}

Range range_of_effect(const net::ScalarFunction& function, const Range& range) {
    constexpr int steps = 1024;
    const auto point = [&](int i) { return range.low + range.width() * i / steps; };
    std::vector<float> values;
    for (int i = 0; i <= steps; ++i) values.push_back(function(point(i)));
    if (!net::all_finite(values)) return range;
    // A quarter of a step of the function's own codes.
    const float tolerance = (std::ranges::max(values) - std::ranges::min(values)) / (4 * UINT8_MAX);
    int low = 0;
    int high = steps;
    while (point(low + 1) < 0 && std::abs(values[low + 1] - values.front()) < tolerance) ++low;
    while (point(high - 1) > 0 && std::abs(values[high - 1] - values.back()) < tolerance) --high;
    return {point(low), point(high)};
}

}  // namespace dlavp::compiler

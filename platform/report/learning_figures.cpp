#include <algorithm>
#include <numeric>

#include "dlavp/platform/report/chart.h"
#include "dlavp/platform/report/figures.h"
#include "dlavp/support/error.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

Axis step_axis(const Learning& learning) { return {"training steps", 0, static_cast<double>(learning.steps)}; }

std::string curve_figure(const Learning& learning, const std::string& label,
                         const std::function<double(const LearningPoint&)>& value) {
    std::vector<Point> points;
    double highest = 1;
    for (const LearningPoint& point : learning.curve) {
        points.push_back({static_cast<double>(point.steps), value(point)});
        highest = std::max(highest, 1.05 * points.back().y);
    }
    Chart chart(step_axis(learning), {label, 0, highest});
    chart.line(points, series_colour(0));
    for (const Point& point : points)
        chart.dot(point, series_colour(0), fmt::format("{} after {} steps", readable_number(point.y), point.x));
    return chart.svg();
}

/// Shows the shares of the first `causes` bottlenecks.
std::string bottleneck_figure(const Learning& learning, std::size_t causes, const char* label) {
    Chart chart(step_axis(learning), {label, 0, 100});
    for (std::size_t i = 0; i < causes; ++i) chart.legend(bottleneck_names[i], series_colour(i));
    double left = 0;
    for (const LearningPoint& point : learning.curve) {
        const auto right = static_cast<double>(point.steps);
        const double whole = std::max(std::accumulate(point.cycles.begin(), point.cycles.begin() + causes, 0.0), 1.0);
        double below = 0;
        for (std::size_t i = 0; i < causes; ++i) {
            const double above = below + 100 * point.cycles[i] / whole;
            if (above > below)
                chart.box({left, below}, {right, above}, series_colour(i),
                          fmt::format("{}: {:.0f} cycles", bottleneck_names[i], point.cycles[i]));
            below = above;
        }
        left = right;
    }
    return chart.svg();
}

}  // namespace

std::string learning_sections(const Learning& learning) {
    std::string sections = html_section(
        "Learning", "Each sample is predicted before its label is used. Later epochs repeat the same samples.",
        curve_figure(learning, "accuracy", &LearningPoint::accuracy) +
            curve_figure(learning, "concept nodes", &LearningPoint::nodes));
    if (!learning.curve.front().pass_cycles) return sections;
    const auto pass_cycles = [](const LearningPoint& point) { return point.pass_cycles.value_or(0); };
    return sections + html_section("Bottlenecks as the network grows",
                                   "While it learns its weights change, so most passes fetch them all again.",
                                   curve_figure(learning, "cycles for a forward pass", pass_cycles) +
                                       bottleneck_figure(learning, static_cast<std::size_t>(Bottleneck::learning),
                                                         "% of a forward pass") +
                                       bottleneck_figure(learning, bottleneck_names.size(), "% of a training step"));
}

}  // namespace dlavp::platform

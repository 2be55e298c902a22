#include "dlavp/platform/report/learning_figures.h"

#include <fmt/core.h>

#include <algorithm>

#include "dlavp/platform/report/chart.h"

namespace dlavp::platform {
namespace {

Axis lesson_axis(const Json& curve) { return {"lessons", 0, number_at(curve.back(), "lessons")}; }

std::string curve_figure(const Json& curve, const char* field, const std::string& label) {
    std::vector<Point> points;
    double highest = 1;
    for (const Json& point : curve) {
        points.push_back({number_at(point, "lessons"), number_at(point, field)});
        highest = std::max(highest, 1.05 * points.back().y);
    }
    Chart chart(lesson_axis(curve), {label, 0, highest});
    chart.line(points, series_colour(0));
    for (const Point& point : points) {
        chart.dot(point, series_colour(0), fmt::format("{} after {} lessons", readable_text(point.y), point.x));
    }
    return chart.svg();
}

/// Each cause's share of the cycles, with or without those between the passes.
std::string bottleneck_figure(const Json& curve, bool with_learning) {
    Chart chart(lesson_axis(curve), {with_learning ? "% of a lesson" : "% of a forward pass", 0, 100});
    double left = 0;
    for (const Json& point : curve) {
        const double right = number_at(point, "lessons");
        const double whole =
            number_at(point, "pass_cycles") + (with_learning ? number_at(point, "cycles.learning") : 0);
        double below = 0;
        std::size_t index = 0;
        for (const auto& cause : point.at("cycles").items()) {
            const char* colour = series_colour(index++);
            if (cause.key() == "learning" && !with_learning) continue;
            if (left == 0) chart.legend(cause.key(), colour);
            const double cycles = cause.value();
            const double above = below + 100 * cycles / std::max(whole, 1.0);
            if (cycles > 0)
                chart.box({left, below}, {right, above}, colour, fmt::format("{}: {:.0f} cycles", cause.key(), cycles));
            below = above;
        }
        left = right;
    }
    return chart.svg();
}

}  // namespace

std::string learning_sections(const Json& learning) {
    const Json& curve = learning.at("curve");
    std::string sections = html_section(
        "Learning", "Each lesson is predicted before its label is used. Later epochs repeat the same samples.",
        curve_figure(curve, "accuracy", "accuracy") + curve_figure(curve, "nodes", "concept nodes"));
    if (!curve.front().contains("cycles")) return sections;
    return sections + html_section("Bottlenecks as the network grows",
                                   "While it learns its weights change, so most passes fetch them all again.",
                                   curve_figure(curve, "pass_cycles", "cycles for a forward pass") +
                                       bottleneck_figure(curve, false) + bottleneck_figure(curve, true));
}

}  // namespace dlavp::platform

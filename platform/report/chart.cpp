#include "dlavp/platform/report/chart.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "dlavp/support/table.h"

namespace dlavp::platform {
namespace {

constexpr double chart_width = 960;
constexpr double top_margin = 10;
constexpr double right_margin = 24;
constexpr double bottom_margin = 42;
constexpr double left_margin = 96;

double fraction_along(const Axis& axis, double value) {
    const double fraction = axis.logarithmic ? std::log(value / axis.low) / std::log(axis.high / axis.low)
                                             : (value - axis.low) / (axis.high - axis.low);
    return std::isfinite(fraction) ? std::clamp(fraction, 0.0, 1.0) : 0;
}

std::string tick_text(double value) {
    for (const auto& [unit, suffix] : {std::pair{1e9, " G"}, {1e6, " M"}, {1e3, " k"}}) {
        if (std::abs(value) >= unit) return fmt::format("{:.7g}{}", value / unit, suffix);
    }
    return fmt::format("{:.7g}", value);
}

std::vector<std::pair<double, std::string>> ticks_of(const Axis& axis) {
    std::vector<std::pair<double, std::string>> ticks;
    if (!(axis.high > axis.low)) return ticks;
    const double rough = (axis.high - axis.low) / 6;
    const double decade = std::pow(10, std::floor(std::log10(rough)));
    const double step = decade * (rough > 5 * decade ? 10 : rough > 2 * decade ? 5 : rough > decade ? 2 : 1);
    const int per_decade = axis.high > 1000 * axis.low ? 1 : 3;
    const double first = std::floor(axis.logarithmic ? std::log10(axis.low) : axis.low / step);
    for (int i = 0; i < 20; ++i) {
        const int decades = i / per_decade;
        const double value =
            axis.logarithmic ? std::pow(10, first + decades) * std::array{1, 2, 5}[i % per_decade] : (first + i) * step;
        if (value >= axis.low && value <= axis.high) ticks.emplace_back(value, tick_text(value));
    }
    return ticks;
}

}  // namespace

Axis Axis::around(std::string label, const std::vector<double>& values) {
    if (values.empty()) return {std::move(label)};
    const auto [low, high] = std::ranges::minmax(values);
    if (low > 0 && high > 30 * low) return {std::move(label), low / 1.3, high * 1.3, true};
    const double room = high > low ? (high - low) / 15 : std::max(std::abs(high) / 100, 1e-3);
    return {std::move(label), low < 0 ? low - room : std::max(low - room, 0.0), high + room};
}

const char* series_colour(std::size_t index) {
    constexpr std::array colours{"#0072b2", "#e69f00", "#009e73", "#cc79a7"};
    return colours[index % colours.size()];
}

Chart::Chart(Axis x, Axis y, double height) : x_(std::move(x)), y_(std::move(y)), height_(height) {}

Point Chart::place(Point at) const {
    const double down = 1 - fraction_along(y_, at.y);
    return {left_margin + fraction_along(x_, at.x) * (chart_width - left_margin - right_margin),
            top_margin + down * (height_ - top_margin - bottom_margin)};
}

void Chart::dot(Point at, const char* colour, const std::string& tip) {
    marks_ +=
        fmt::format("<circle cx='{:.1f}' cy='{:.1f}' r='4.5' fill='{}' opacity='.85'><title>{}</title></circle>\n",
                    place(at).x, place(at).y, colour, escape_markup(tip));
}

void Chart::line(const std::vector<Point>& points, const char* colour) {
    marks_ += fmt::format("<polyline fill='none' stroke-width='1.6' stroke='{}' points='", colour);
    for (const Point& point : points) marks_ += fmt::format("{:.1f},{:.1f} ", place(point).x, place(point).y);
    marks_ += "'/>\n";
}

void Chart::label(Point at, const char* colour, const std::string& text) {
    marks_ += fmt::format("<text x='{:.1f}' y='{:.1f}' fill='{}'>{}</text>\n", place(at).x, place(at).y, colour,
                          escape_markup(text));
}

std::string Chart::axes() const {
    const double bottom = height_ - bottom_margin;
    const double right = chart_width - right_margin;
    std::string text;
    for (const auto& [value, name] : ticks_of(x_)) {
        text += fmt::format(
            "<line x1='{0:.1f}' x2='{0:.1f}' y1='{1}' y2='{2}'/><text x='{0:.1f}' y='{3}' "
            "text-anchor='middle'>{4}</text>\n",
            place({value, 0}).x, top_margin, bottom, bottom + 16, escape_markup(name));
    }
    for (const auto& [value, name] : ticks_of(y_)) {
        const double y = place({0, value}).y;
        text += fmt::format("<line x1='{1}' x2='{2}' y1='{0:.1f}' y2='{0:.1f}'/>", y, left_margin, right);
        text += fmt::format("<text x='{}' y='{:.1f}' text-anchor='end'>{}</text>\n", left_margin - 6, y + 4,
                            escape_markup(name));
    }
    return text + fmt::format(
                      "<text x='{}' y='{}' text-anchor='middle'>{}</text>"
                      "<text transform='translate(14 {}) rotate(-90)' text-anchor='middle'>{}</text>\n",
                      (left_margin + right) / 2, height_ - 6, escape_markup(x_.label), (top_margin + bottom) / 2,
                      escape_markup(y_.label));
}

std::string Chart::svg_file(const std::vector<Chart>& charts) {
    std::string body;
    double height = 0;
    for (const Chart& chart : charts) {
        body += fmt::format("<g transform='translate(0 {})'>\n{}{}</g>\n", height, chart.axes(), chart.marks_);
        height += chart.height_;
    }
    return fmt::format(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {} {}' font-family='sans-serif' font-size='13'>\n"
        "<style>line {{ stroke: #ddd }}</style><rect width='100%' height='100%' fill='white'/>\n{}</svg>\n",
        chart_width, height, body);
}

}  // namespace dlavp::platform

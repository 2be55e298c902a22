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
constexpr std::size_t longest_tick_name = 30;

constexpr const char* page_style = R"(
:root { color-scheme: light dark; --line: #8884 }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 1000px; margin: 1.5em auto; padding: 0 1em }
h1 { font-size: 1.5em; overflow-wrap: anywhere } h2 { font-size: 1.15em; margin: 1.6em 0 0 }
p { margin: .2em 0 .6em; opacity: .75 }
svg { width: 100%; font-size: 12px } svg text { fill: currentColor } svg line { stroke: var(--line) }
rect:hover, circle:hover { stroke: currentColor }
section { overflow-x: auto }
table { border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums }
th, td { padding: .15em .7em; border-bottom: 1px solid var(--line); text-align: left; white-space: nowrap }
.n { text-align: right }
.key { font-size: 13px; margin-right: 1.2em; white-space: nowrap }
.key i { display: inline-block; width: .8em; height: .8em; margin-right: .35em }
dl { display: grid; grid-template-columns: max-content auto; gap: .15em 1.2em } dt { font-weight: 600 } dd { margin: 0 }
)";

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

std::vector<std::pair<double, std::string>> ticks_of(const Axis& axis, std::size_t most_names) {
    std::vector<std::pair<double, std::string>> ticks;
    for (std::size_t i = 0; i < axis.names.size(); i += 1 + (axis.names.size() - 1) / most_names) {
        const std::size_t excess = axis.names[i].size() - std::min(axis.names[i].size(), longest_tick_name);
        ticks.emplace_back(static_cast<double>(i) + 0.5, (excess > 0 ? "…" : "") + axis.names[i].substr(excess));
    }
    if (!axis.names.empty() || !(axis.high > axis.low)) return ticks;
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

Axis Axis::of_names(std::vector<std::string> names) {
    const auto count = static_cast<double>(names.size());
    return {.high = count, .names = std::move(names)};
}

Axis Axis::around(std::string label, const std::vector<double>& values) {
    if (values.empty()) return {std::move(label)};
    const auto [low, high] = std::ranges::minmax(values);
    if (low > 0 && high > 30 * low) return {std::move(label), low / 1.3, high * 1.3, true};
    const double room = high > low ? (high - low) / 15 : std::max(std::abs(high) / 100, 1e-3);
    return {std::move(label), low < 0 ? low - room : std::max(low - room, 0.0), high + room};
}

const char* series_colour(std::size_t index) {
    constexpr std::array colours{"#3b7dd8", "#f08c2e", "#3fa66b", "#d9534f", "#8e6bc9", "#c9b037",
                                 "#38b2c4", "#d877b5", "#96704f", "#9aa0a6", "#56607a"};
    return colours[index % colours.size()];
}

Chart::Chart(Axis x, Axis y, double height) : x_(std::move(x)), y_(std::move(y)), left_(96), height_(height) {
    for (const std::string& name : y_.names) {
        left_ = std::max(left_, 16 + 7.0 * static_cast<double>(std::min(name.size(), longest_tick_name)));
    }
    if (!y_.names.empty()) height_ = top_margin + bottom_margin + y_.high * (y_.high > 12 ? 16 : 26);
}

Point Chart::place(Point at) const {
    const double down = y_.names.empty() ? 1 - fraction_along(y_, at.y) : fraction_along(y_, at.y);
    return {left_ + fraction_along(x_, at.x) * (chart_width - left_ - right_margin),
            top_margin + down * (height_ - top_margin - bottom_margin)};
}

void Chart::box(Point from, Point to, const char* colour, const std::string& tip) {
    const Point a = place(from);
    const Point b = place(to);
    marks_ +=
        fmt::format("<rect x='{:.2f}' y='{:.2f}' width='{:.2f}' height='{:.2f}' fill='{}'><title>{}</title></rect>\n",
                    std::min(a.x, b.x), std::min(a.y, b.y), std::max(std::abs(a.x - b.x), 0.4),
                    std::max(std::abs(a.y - b.y), 0.4), colour, escape_markup(tip));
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

void Chart::legend(const std::string& name, const char* colour) {
    legend_ += fmt::format("<span class=key><i style='background:{}'></i>{}</span> ", colour, escape_markup(name));
}

void Chart::label(Point at, const char* colour, const std::string& text) {
    marks_ += fmt::format("<text x='{:.1f}' y='{:.1f}' fill='{}'>{}</text>\n", place(at).x, place(at).y, colour,
                          escape_markup(text));
}

std::string Chart::axes() const {
    const double bottom = height_ - bottom_margin;
    const double right = chart_width - right_margin;
    std::string text;
    for (const auto& [value, name] : ticks_of(x_, 8)) {
        text += fmt::format(
            "<line x1='{0:.1f}' x2='{0:.1f}' y1='{1}' y2='{2}'/><text x='{0:.1f}' y='{3}' "
            "text-anchor='middle'>{4}</text>\n",
            place({value, 0}).x, top_margin, bottom, bottom + 16, escape_markup(name));
    }
    for (const auto& [value, name] : ticks_of(y_, SIZE_MAX)) {
        const double y = place({0, value}).y;
        if (y_.names.empty())
            text += fmt::format("<line x1='{1}' x2='{2}' y1='{0:.1f}' y2='{0:.1f}'/>", y, left_, right);
        text +=
            fmt::format("<text x='{}' y='{:.1f}' text-anchor='end'>{}</text>\n", left_ - 6, y + 4, escape_markup(name));
    }
    return text + fmt::format(
                      "<text x='{}' y='{}' text-anchor='middle'>{}</text>"
                      "<text transform='translate(14 {}) rotate(-90)' text-anchor='middle'>{}</text>\n",
                      (left_ + right) / 2, height_ - 6, escape_markup(x_.label), (top_margin + bottom) / 2,
                      escape_markup(y_.label));
}

std::string Chart::svg() const {
    return fmt::format("<div>{}</div><svg role='img' viewBox='0 0 {} {}'>\n{}{}</svg>\n", legend_, chart_width, height_,
                       axes(), marks_);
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

std::string html_page(const std::string& title, const std::string& body) {
    return fmt::format(
        "<!DOCTYPE html>\n<html lang=en><meta charset=utf-8><meta name=viewport content='width=device-width'>\n"
        "<title>{0}</title><style>{1}</style>\n<h1>{0}</h1>\n{2}</html>\n",
        escape_markup(title), page_style, body);
}

std::string html_section(const std::string& title, const std::string& explanation, const std::string& body) {
    return fmt::format("<section><h2>{}</h2><p>{}</p>\n{}</section>\n", escape_markup(title),
                       escape_markup(explanation), body);
}

}  // namespace dlavp::platform

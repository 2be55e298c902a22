#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

namespace dlavp::platform {

struct Axis {
    std::string label{};
    double low = 0;
    double high = 1;
    bool logarithmic = false;
    /// If given, they replace the ticks: name i stands for the band from i to i + 1, from the top or the left.
    std::vector<std::string> names{};

    static Axis of_names(std::vector<std::string> names);
    /// Holds the values with a little room. It is logarithmic if they span more than a factor of 30.
    static Axis around(std::string label, const std::vector<double>& values);
};

struct Point {
    double x = 0;
    double y = 0;
};

/// Returns the n-th of a set of distinct colours.
const char* series_colour(std::size_t index);

/// Draws an inline SVG. Every mark has a tip that shows when the pointer rests on it, so pages need no script.
class Chart {
public:
    Chart(Axis x, Axis y, double height = 240);

    void box(Point from, Point to, const char* colour, const std::string& tip);
    void dot(Point at, const char* colour, const std::string& tip);
    void line(const std::vector<Point>& points, const char* colour);
    void legend(const std::string& name, const char* colour);

    /// Writes text that starts at a point.
    void label(Point at, const char* colour, const std::string& text);

    std::string svg() const;
    /// Returns an SVG file of charts, one below the other. It leaves their legends out.
    static std::string svg_file(const std::vector<Chart>& charts);

private:
    Point place(Point at) const;
    std::string axes() const;

    Axis x_;
    Axis y_;
    double left_;
    double height_;
    std::string marks_;
    std::string legend_;
};

/// Returns a whole page. `body` is HTML already.
std::string html_page(const std::string& title, const std::string& body);
std::string html_section(const std::string& title, const std::string& explanation, const std::string& body);

}  // namespace dlavp::platform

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

    /// Holds the values with a little room. It is logarithmic if they span more than a factor of 30.
    static Axis around(std::string label, const std::vector<double>& values);
};

struct Point {
    double x = 0;
    double y = 0;
};

/// Returns the n-th of a set of distinct colours.
const char* series_colour(std::size_t index);

/// Draws a plot for an SVG file, where no script can run.
class Chart {
public:
    Chart(Axis x, Axis y, double height = 240);

    void dot(Point at, const char* colour, const std::string& tip);
    void line(const std::vector<Point>& points, const char* colour);

    /// Writes text that starts at a point.
    void label(Point at, const char* colour, const std::string& text);

    /// Returns an SVG file of charts, one below the other.
    static std::string svg_file(const std::vector<Chart>& charts);

private:
    Point place(Point at) const;
    std::string axes() const;

    Axis x_;
    Axis y_;
    double height_;
    std::string marks_;
};

}  // namespace dlavp::platform

#include "dlavp/compiler/match/lowering/activation.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace dlavp::compiler::matching {
namespace {

struct Probe {
    double x = 0;
    double y = 0;
};

/// Gives the probes by rising x.
std::vector<Probe> probe(const net::ScalarFunction& function) {
    std::vector<float> points{1e-4F};
    while (points.back() < 1e9F) points.push_back(points.back() * 1.1F);
    for (const float constant : function.constants()) {
        for (const float near : {0.999F, 1.0F, 1.001F}) points.push_back(std::min(std::abs(constant) * near, 1e9F));
    }
    std::ranges::sort(points);
    std::vector<Probe> probes;
    for (auto point = points.rbegin(); point != points.rend(); ++point) probes.push_back({-*point, function(-*point)});
    probes.push_back({0, function(0)});
    for (const float point : points) probes.push_back({point, function(point)});
    return probes;
}

bool fits(const LinearPieces& pieces, const std::vector<Probe>& probes) {
    constexpr double tolerance = 1e-5;
    const net::Activation& activation = pieces.activation;
    return std::ranges::all_of(probes, [&](const Probe& at) {
        double y = std::clamp<double>(pieces.scale * at.x + pieces.bias, activation.lowest, activation.highest);
        if (y < 0 && !activation.slopes.empty()) y *= activation.slopes[0];
        return std::abs(y - at.y) <= tolerance * (std::abs(y) + std::abs(pieces.bias) + 1e-3 * std::abs(pieces.scale));
    });
}

std::optional<LinearPieces> guess_clipped_line(std::vector<Probe> probes) {
    LinearPieces pieces;
    const bool rises = probes.front().y < probes.back().y;
    if (!rises) std::ranges::reverse(probes);
    // An end is flat if it agrees with a probe that is well inside it.
    const std::size_t inside = probes.size() / 16;
    if (probes.front().y == probes[inside].y) pieces.activation.lowest = static_cast<float>(probes.front().y) + 0.0F;
    if (probes.back().y == probes[probes.size() - inside].y)
        pieces.activation.highest = static_cast<float>(probes.back().y);
    const net::Activation& clip = pieces.activation;
    std::erase_if(probes, [&](const Probe& at) { return at.y <= clip.lowest || at.y >= clip.highest; });
    if (probes.size() < 2 || probes.front().x == probes.back().x || clip.lowest > 0 || clip.highest < 0)
        return std::nullopt;
    pieces.scale = static_cast<float>((probes.back().y - probes.front().y) / (probes.back().x - probes.front().x));
    const Probe& middle = *std::ranges::min_element(probes, {}, [](const Probe& at) { return std::abs(at.x); });
    const double bias = middle.y - pieces.scale * middle.x;
    pieces.bias = std::abs(bias) < 1e-5 * std::abs(middle.y) ? 0 : static_cast<float>(bias);
    return pieces;
}

std::optional<LinearPieces> guess_leaky(const net::ScalarFunction& function) {
    const float side = function(1) > 0 ? 1 : -1;
    const float rise = function(side);
    if (!(rise > 0)) return std::nullopt;
    return LinearPieces{.scale = side * rise, .activation = {.slopes = {-function(-side) / rise}}};
}

}  // namespace

std::optional<LinearPieces> as_linear_pieces(const net::ScalarFunction& function) {
    const std::vector<Probe> probes = probe(function);
    if (!std::ranges::all_of(probes, [](const Probe& at) { return std::isfinite(at.y); })) return std::nullopt;
    for (const std::optional<LinearPieces>& guess : {guess_clipped_line(probes), guess_leaky(function)}) {
        if (guess && fits(*guess, probes)) return guess;
    }
    return std::nullopt;
}

}  // namespace dlavp::compiler::matching

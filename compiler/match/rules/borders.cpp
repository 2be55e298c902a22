// Borders: taken over as a window's padding where possible, and else joined on.

#include <algorithm>
#include <cmath>
#include <utility>

#include "dlavp/compiler/ir/program/limits.h"
#include "dlavp/compiler/match/lowering/cubes.h"
#include "dlavp/compiler/match/rules/limits.h"
#include "dlavp/compiler/match/rules/rule.h"

namespace dlavp::compiler::matching {
namespace {

/// Before a maximum, exporters write minus infinity as anything from this down.
constexpr float bottomless = -1e4F;
/// Beyond this, a border stands for infinity wherever it is.
constexpr float largest_border = 1e30F;

arch::Padding with_border(arch::Padding padding, const Site& site) {
    for (const Direction& direction : directions) {
        padding.*direction.before += site.inner<Border>().padding.*direction.before;
        padding.*direction.after += site.inner<Border>().padding.*direction.after;
    }
    return padding;
}

bool convolution_can_pad(const Site& site) {
    const auto& convolution = site.root<net::Sdp>().convolution;
    if (!convolution || !convolution->weights || site.inner<Border>().value != 0) return false;
    const arch::Padding padding = with_border(convolution->padding, site);
    return std::ranges::all_of(directions, [&](const Direction& direction) {
        const std::uint32_t reach = (convolution->kernel.*direction.step - 1) * convolution->dilation.*direction.step;
        return std::max(padding.*direction.before, padding.*direction.after) <=
               std::min(reach, program::widest_conv_padding);
    });
}

bool pool_can_pad(const Site& site) {
    const auto& window = site.root<net::Pool>();
    const float value = site.inner<Border>().value;
    const arch::Padding padding = with_border(window.padding, site);
    if (std::max(padding.left, padding.right) >= window.kernel.x ||
        std::max(padding.top, padding.bottom) >= window.kernel.y) {
        return false;
    }
    if (window.method == arch::PoolMethod::average) return value == 0;
    return window.method == arch::PoolMethod::max &&
           (value <= bottomless || (value <= 0 && site.terms.facts(site.inner_operand()).non_negative));
}

Built take_over_border(Site& site) {
    LayerTerm layer = site.root<LayerTerm>();
    auto* sdp = std::get_if<net::Sdp>(&layer.operation);
    arch::Padding& padding = sdp != nullptr ? sdp->convolution->padding : std::get<net::Pool>(layer.operation).padding;
    padding = with_border(padding, site);
    std::vector<ClassId> operands = site.operands();
    operands[0] = site.inner_operand();
    return site.terms.add_cube(std::move(layer), site.size(), std::move(operands));
}

Built join_border(Site& site) {
    const auto& border = site.root<Border>();
    if (!(std::abs(border.value) < largest_border)) return site.refuse(limit::finite, "its padding is not");
    ClassId cube = site.operand();
    for (const Direction& direction : directions) {
        std::vector<ClassId> parts;
        const auto add_margin = [&](std::uint32_t extent) {
            arch::Size size = site.terms.size(cube);
            size.*direction.extent = extent;
            if (extent > 0) parts.push_back(filled(site.terms, size, border.value));
        };
        add_margin(border.padding.*direction.before);
        parts.push_back(cube);
        add_margin(border.padding.*direction.after);
        cube = join(site.terms, std::move(parts), direction.axis);
    }
    return cube;
}

constexpr Rule borders[] = {
    {.name = "border-as-convolution-padding",
     .sort = Rule::Sort::semantic,
     .summary = "A convolution takes over a border of zeros.",
     .match = "(sdp (border))",
     .when = convolution_can_pad,
     .build = take_over_border,
     .effect = Rule::Effect::replaces},
    {.name = "border-as-pool-padding",
     .sort = Rule::Sort::semantic,
     .summary = "An average takes over a border of zeros, and a maximum one that never wins or is -10,000 or less.",
     .match = "(pdp (border))",
     .when = pool_can_pad,
     .build = take_over_border,
     .effect = Rule::Effect::replaces},
    {.name = "border-by-joining",
     .summary = "Any other border is constants, joined on.",
     .match = "(border)",
     .build = join_border},
};

}  // namespace

std::span<const Rule> border_rules() { return borders; }

}  // namespace dlavp::compiler::matching

#include <algorithm>
#include <cmath>
#include <numeric>

#include "dlavp/compiler/graph/call.h"
#include "dlavp/compiler/import/translate/translators.h"
#include "dlavp/firmware/operators/maths.h"

namespace dlavp::compiler {
namespace {

using operators::Coordinates;
using operators::Interpolation;
using operators::Resampling;
using operators::Rounding;

Resampling resampling_of(const Site& site) {
    constexpr Interpolation modes[] = {Interpolation::nearest, Interpolation::linear, Interpolation::linear,
                                       Interpolation::cubic};
    Resampling resampling{.interpolation = modes[site.choice("mode", {"nearest", "linear", "bilinear", "cubic"})],
                          .coordinates = Coordinates::asymmetric,
                          .rounding = Rounding::floor};
    if (site.type() == "Upsample" || site.opset() < 11) return resampling;
    if (site.flag("antialias")) reject("antialiasing is not supported; export without it");
    resampling.coordinates = static_cast<Coordinates>(site.choice(
        "coordinate_transformation_mode",
        {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric", "tf_half_pixel_for_nn"}));
    resampling.rounding =
        static_cast<Rounding>(site.choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}));
    resampling.cubic_coefficient = site.number("cubic_coeff_a", resampling.cubic_coefficient);
    resampling.excludes_outside = site.flag("exclude_outside");
    return resampling;
}

void resize_to_sizes(const Site& site, const Integers& axes, Shape& shape, Resampling& resampling) {
    const Integers sizes = site.known_integers(3);
    if (sizes.size() != axes.size()) reject("there must be {} sizes, not {}", axes.size(), sizes.size());
    std::vector<float> scales(axes.size());
    for (std::size_t i = 0; i < axes.size(); ++i) scales[i] = static_cast<float>(sizes[i]) / shape[axes[i]];
    const int policy = site.choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
    if (policy != 0) std::ranges::fill(scales, policy == 1 ? std::ranges::min(scales) : std::ranges::max(scales));
    for (std::size_t i = 0; i < axes.size(); ++i) {
        resampling.scale[axes[i]] = scales[i];
        shape[axes[i]] = policy == 0 ? sizes[i] : operators::maths::to_integer(scales[i] * shape[axes[i]] + 0.5F);
    }
}

void resize_by_scales(const Site& site, const Integers& axes, Shape& shape, Resampling& resampling) {
    const std::vector<float>& scales =
        site.attribute("scales") != nullptr ? site.attribute("scales")->floats : site.known_floats(site.input_count() == 2 ? 1 : 2);
    if (scales.size() != axes.size()) reject("there must be {} scales, not {}", axes.size(), scales.size());
    for (std::size_t i = 0; i < axes.size(); ++i) {
        resampling.scale[axes[i]] = scales[i];
        shape[axes[i]] = operators::maths::to_integer(scales[i] * shape[axes[i]]);
    }
}

void translate_resize(Site& site) {
    Shape shape = site.shape();
    if (shape.empty() || element_count(shape) == 0) reject("a scalar or an empty tensor cannot be resized");
    Integers axes(shape.size());
    std::iota(axes.begin(), axes.end(), 0);
    axes = site.integers("axes", axes);
    for (std::int64_t& axis : axes) axis = checked_axis(axis, site.rank());
    Resampling resampling = resampling_of(site);
    if (site.has_input(3) && element_count(site.shape(3)) > 0) {
        resize_to_sizes(site, axes, shape, resampling);
    } else {
        resize_by_scales(site, axes, shape, resampling);
    }
    if (std::ranges::count(resampling.scale, 1.0F) == operators::largest_rank) return site.give(site.input(0));
    site.give(site.build.emit(Opcode::resize, {site.input(0)}, {.shape = to_extents(shape), .resampling = resampling}));
}

}  // namespace

Translators resize_translators() { return {{"Resize", {translate_resize, true}}, {"Upsample", {translate_resize, true}}}; }

}  // namespace dlavp::compiler

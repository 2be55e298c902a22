#include <algorithm>
#include <cmath>

#include "dlavp/compiler/frontend/onnx/translate/translators.h"
#include "dlavp/compiler/ir/graph/call.h"

namespace dlavp::compiler {
namespace {

using onnx_file::Type;

/// Constant indices that are evenly spaced pick a slice, which the accelerator may be able to do.
std::optional<ValueId> gather_as_slice(Site& site, int axis) {
    if (site.build.known(site.symbol(1).value) == nullptr) return {};
    const std::int64_t extent = site.shape()[axis];
    Integers indices = site.known_integers(1);
    for (std::int64_t& index : indices) {
        if (index < -extent || index >= extent) reject("index {} is out of range for {} elements", index, extent);
        if (index < 0) index += extent;
    }
    const std::int64_t step = indices.size() > 1 ? indices[1] - indices[0] : 1;
    const auto uneven = [&](std::int64_t a, std::int64_t b) { return b - a != step; };
    if (indices.empty() || step < 1 || std::ranges::adjacent_find(indices, uneven) != indices.end()) return {};
    const ValueId slice = site.build.slice(site.input(0), axis, indices[0], std::ssize(indices), step);
    return site.build.reshape(slice, output_shape(Opcode::gather, {.axis = axis}, {site.shape(), site.shape(1)}));
}

void translate_gather(Site& site) {
    const int axis = site.axis(0);
    const std::optional<ValueId> slice = gather_as_slice(site, axis);
    site.give(slice ? *slice : site.build.emit(Opcode::gather, site.all_inputs(), {.axis = axis}));
}

Translator picking(Opcode opcode, const char* axis_name) {
    return {[=](Site& site) {
        const int combination = site.choice("reduction", {"none", "add", "mul", "max", "min"});
        site.give(site.build.emit(opcode, site.all_inputs(),
                                  {.axis = checked_axis(site.integer(axis_name, 0), site.rank()),
                                   .combination = static_cast<operators::Combination>(combination)}));
    }};
}

void translate_one_hot(Site& site) {
    GraphBuilder& build = site.build;
    const std::int64_t depth = site.known_integer(1);
    const std::vector<float> values = site.known_floats(2);
    if (values.size() != 2) reject("the values must be two numbers, for off and on");
    const int axis = checked_axis(site.integer("axis", -1), site.rank() + 1);
    Shape shape = site.shape();
    shape.insert(shape.begin() + axis, 1);
    const ValueId index = build.reshape(build.emit(Opcode::truncate, {site.input(0)}), shape);
    const ValueId forwards = build.count_up(depth, axis, site.rank() + 1);
    const ValueId backwards = build.emit(Opcode::sub, {forwards, build.scalar(depth)});
    const ValueId hot = build.emit(Opcode::logical_or, {build.emit(Opcode::equal, {index, forwards}),
                                                        build.emit(Opcode::equal, {index, backwards})});
    site.give(build.emit(Opcode::where, {hot, build.scalar(values[1]), build.scalar(values[0])}), site.symbol(2).type);
}

void translate_trilu(Site& site) {
    GraphBuilder& build = site.build;
    const Shape shape = site.shape();
    const ValueId rows = build.count_up(shape[checked_axis(-2, site.rank())], 0, 2);
    const ValueId diagonal = build.emit(Opcode::add, {rows, build.scalar(site.known_number(1, 0))});
    const ValueId columns = build.count_up(shape.back(), 1, 2);
    const ValueId kept = site.flag("upper", true) ? build.emit(Opcode::less_or_equal, {diagonal, columns})
                                                  : build.emit(Opcode::less_or_equal, {columns, diagonal});
    site.give(build.emit(Opcode::where, {kept, site.input(0), build.scalar(0)}));
}

void translate_top_k(Site& site) {
    const int axis = site.axis(-1);
    const auto count = static_cast<std::int32_t>(site.has_input(1) ? site.known_integer(1) : site.integer("k"));
    const ValueId x = site.input(0);
    const ValueId indices =
        site.build.emit(Opcode::top_k, {x}, {.axis = axis, .count = count, .reverse = !site.flag("largest", true)});
    site.build.graph().values[indices].integral = true;
    site.give(site.build.emit(Opcode::gather_elements, {x, indices}, {.axis = axis}));
    site.give(indices, Type::integer, 1);
}

void translate_suppression(Site& site) {
    const std::int64_t boxes = site.shape()[checked_axis(1, site.rank())];
    const Attributes attributes{
        .alpha = site.known_number(3, 0),
        .beta = site.known_number(4, -INFINITY),
        .count = static_cast<std::int32_t>(std::clamp<std::int64_t>(site.known_integer(2, 0), 0, boxes)),
        .centred = site.flag("center_point_box")};
    site.give(site.build.emit(Opcode::non_max_suppression, {site.input(0), site.input(1)}, attributes), Type::integer);
}

}  // namespace

Translators indexing_translators() {
    return {
        {"Gather", {translate_gather, true}},
        {"GatherElements", picking(Opcode::gather_elements, "axis")},
        {"GatherND", picking(Opcode::gather_nd, "batch_dims")},
        {"NonMaxSuppression", {translate_suppression}},
        {"OneHot", {translate_one_hot}},
        {"Scatter", picking(Opcode::scatter_elements, "axis")},
        {"ScatterElements", picking(Opcode::scatter_elements, "axis")},
        {"ScatterND", picking(Opcode::scatter_nd, "axis")},
        {"TopK", {translate_top_k}},
        {"Trilu", {translate_trilu}},
    };
}

}  // namespace dlavp::compiler

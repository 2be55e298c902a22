#include "families.h"
#include "maths.h"
#include "walk.h"

namespace dlavp::operators {
namespace {

constexpr const char* indices_misfit = "the indices do not fit the data";
constexpr const char* updates_misfit = "the updates do not fit the indices";

/// Negative indices count from the end.
int32_t index_into(float index, int32_t extent) {
    const int32_t whole = maths::to_integer(index);
    return maths::clamp<int32_t>(whole < 0 ? whole + extent : whole, 0, extent - 1);
}

bool append_axes(Extents& shape, const Extents& from, int32_t first, int32_t last) {
    if (shape.rank + last - first > largest_rank) return false;
    for (int32_t axis = first; axis < last; ++axis) shape[shape.rank++] = from[axis];
    return true;
}

/// Gives the shape of the slices that tuples of indices pick, after `batch` axes that data and indices share.
const char* picked_shape(const Extents& data, const Extents& indices, int32_t batch, Extents& shape) {
    if (!has_axis(indices, batch)) return axis_out_of_range;
    const int32_t first_kept = batch + indices[indices.rank - 1];
    if (first_kept > data.rank || first_kept == batch) return indices_misfit;
    for (int32_t axis = 0; axis < batch; ++axis) {
        if (data[axis] != indices[axis]) return indices_misfit;
    }
    shape = {};
    append_axes(shape, indices, 0, indices.rank - 1);
    return append_axes(shape, data, first_kept, data.rank) ? nullptr : output_too_large;
}

void combine(Combination combination, float& target, float update) {
    switch (combination) {
        case Combination::add:
            target += update;
            break;
        case Combination::mul:
            target *= update;
            break;
        case Combination::max:
            target = maths::max(target, update);
            break;
        case Combination::min:
            target = maths::min(target, update);
            break;
        default:
            target = update;
    }
}

// These call `visit(position, offset)` for each element that the indices pick from the data.

template <typename Visit>
void pick_slices(const Extents& data, const Input& indices, int32_t axis, Visit visit) {
    const int32_t rows = data.count(0, axis);
    const int32_t count = indices.shape.count();
    const int32_t length = data.count(axis + 1, data.rank);
    int32_t position = 0;
    for (int32_t row = 0; row < rows; ++row) {
        for (int32_t i = 0; i < count; ++i) {
            const int32_t first = (row * data[axis] + index_into(indices.data[i], data[axis])) * length;
            for (int32_t j = 0; j < length; ++j) visit(position++, first + j);
        }
    }
}

template <typename Visit>
void pick_elements(const Extents& data, const Input& indices, int32_t axis, Visit visit) {
    Strides strides = strides_of(data);
    const int32_t stride = strides.of[axis];
    strides.of[axis] = 0;
    Walk<1>(indices.shape, {strides}).elements([&](int32_t position, const int32_t* at) {
        visit(position, at[0] + index_into(indices.data[position], data[axis]) * stride);
    });
}

template <typename Visit>
void pick_tuples(const Extents& data, const Input& indices, int32_t batch, Visit visit) {
    const int32_t last = indices.shape.rank - 1;
    const int32_t depth = indices.shape[last];
    const int32_t tuples = indices.shape.count(0, last);
    const int32_t tuples_per_batch = indices.shape.count(batch, last);
    const int32_t length = data.count(batch + depth, data.rank);
    for (int32_t tuple = 0; tuple < tuples; ++tuple) {
        int32_t slice = tuple / tuples_per_batch;
        for (int32_t i = 0; i < depth; ++i) {
            slice = slice * data[batch + i] + index_into(indices.data[tuple * depth + i], data[batch + i]);
        }
        for (int32_t j = 0; j < length; ++j) visit(tuple * length + j, slice * length + j);
    }
}

}  // namespace

const char* indexing_shape(const Call& call, Extents& shape) {
    const Extents& data = call.inputs[0].shape;
    const Extents& indices = call.inputs[1].shape;
    const int32_t axis = call.attributes.axis;
    if (!has_axis(data, axis)) return axis_out_of_range;
    if (data.count() == 0 && indices.count() != 0) return "an empty tensor cannot be indexed";
    if (call.opcode == Opcode::gather) {
        shape.rank = axis;
        const bool fits = append_axes(shape, indices, 0, indices.rank) && append_axes(shape, data, axis + 1, data.rank);
        return fits ? nullptr : output_too_large;
    }
    Extents picked = indices;
    if (call.opcode == Opcode::gather_nd || call.opcode == Opcode::scatter_nd) {
        if (const char* problem = picked_shape(data, indices, axis, picked)) return problem;
    } else {
        if (indices.rank != data.rank) return indices_misfit;
        for (int32_t other = 0; other < data.rank; ++other) {
            if (other != axis && indices[other] > data[other]) return indices_misfit;
        }
    }
    if (call.input_count == 3) return call.inputs[2].shape == picked ? nullptr : updates_misfit;
    shape = picked;
    return nullptr;
}

void run_indexing(const Call& call) {
    const Input& data = call.inputs[0];
    const Input& indices = call.inputs[1];
    const int32_t axis = call.attributes.axis;
    float* out = call.output.data;
    const auto gather = [&](int32_t position, int32_t offset) { out[position] = data.data[offset]; };
    if (call.opcode == Opcode::gather) return pick_slices(data.shape, indices, axis, gather);
    if (call.opcode == Opcode::gather_elements) return pick_elements(data.shape, indices, axis, gather);
    if (call.opcode == Opcode::gather_nd) return pick_tuples(data.shape, indices, axis, gather);

    const int32_t count = data.shape.count();
    for (int32_t i = 0; i < count; ++i) out[i] = data.data[i];
    const auto scatter = [&](int32_t position, int32_t offset) {
        combine(call.attributes.combination, out[offset], call.inputs[2].data[position]);
    };
    if (call.opcode == Opcode::scatter_elements) return pick_elements(data.shape, indices, axis, scatter);
    pick_tuples(data.shape, indices, axis, scatter);
}

}  // namespace dlavp::operators

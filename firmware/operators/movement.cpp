#include "families.h"
#include "maths.h"
#include "walk.h"

namespace dlavp::operators {
namespace {

const char* transposed_shape(const Extents& in, const Attributes& attributes, Extents& shape) {
    uint32_t seen = 0;
    for (int32_t axis = 0; axis < in.rank; ++axis) {
        const int32_t source = attributes.permutation[axis];
        if (!has_axis(in, source) || (seen >> source & 1) != 0) return "the permutation must name each axis once";
        seen |= 1U << source;
        shape[axis] = in[source];
    }
    return nullptr;
}

const char* concatenated_shape(const Call& call, Extents& shape) {
    const int32_t axis = call.attributes.axis;
    if (!has_axis(shape, axis)) return axis_out_of_range;
    for (uint32_t i = 1; i < call.input_count; ++i) {
        const Extents& part = call.inputs[i].shape;
        if (collapse(part, 1U << axis) != collapse(shape, 1U << axis)) return "the inputs differ on another axis";
        shape[axis] += part[axis];
        if (shape[axis] > largest_tensor) return output_too_large;
    }
    return nullptr;
}

const char* check_moved_axis(const Call& call, int32_t axis) {
    const int32_t in = call.inputs[0].shape[axis];
    const int32_t out = call.attributes.shape[axis];
    const int64_t start = call.attributes.start[axis];
    if (out == 0) return nullptr;
    if (call.opcode == Opcode::slice) {
        const int64_t last = start + int64_t{out - 1} * call.attributes.step[axis];
        return start >= 0 && start < in && last >= 0 && last < in ? nullptr : "the slice leaves the input";
    }
    if (start < -largest_tensor || start > largest_tensor) return "the padding is out of range";
    const bool fills = call.opcode == Opcode::pad && call.attributes.pad_mode == PadMode::constant;
    return in > 0 || fills ? nullptr : "an empty axis cannot be repeated";
}

void copy_strided(const float* in, const Strides& strides, const Output& output) {
    const Walk<1> walk(output.shape, {strides});
    const int32_t length = walk.run_length();
    const int32_t step = walk.step(0);
    walk.runs([&](int32_t position, const int32_t* at) {
        for (int32_t i = 0; i < length; ++i) output.data[position + i] = in[at[0] + i * step];
    });
}

void concatenate(const Call& call) {
    const int32_t axis = call.attributes.axis;
    const int32_t rows = call.output.shape.count(0, axis);
    float* out = call.output.data;
    for (int32_t row = 0; row < rows; ++row) {
        for (uint32_t part = 0; part < call.input_count; ++part) {
            const Input& input = call.inputs[part];
            const int32_t length = input.shape.count(axis, input.shape.rank);
            for (int32_t i = 0; i < length; ++i) *out++ = input.data[row * length + i];
        }
    }
}

/// Gives the input index that stands at `index` of an axis that is continued in both directions, or -1 for the fill
/// value.
int32_t continued_index(PadMode mode, int32_t index, int32_t extent) {
    if (index >= 0 && index < extent) return index;
    if (mode == PadMode::constant) return -1;
    if (mode == PadMode::edge || extent == 1) return index < 0 ? 0 : extent - 1;
    const int32_t period = mode == PadMode::wrap ? extent : 2 * extent - 2;
    const int32_t phase = (index % period + period) % period;
    return phase < extent ? phase : period - phase;
}

void pad(const Call& call, PadMode mode) {
    const Extents& in = call.inputs[0].shape;
    const Extents& shape = call.output.shape;
    const int32_t* front = call.attributes.start;
    const Strides strides = strides_of(in);
    const int32_t last = shape.rank - 1;
    const int32_t rows = shape.count(0, last);
    float* out = call.output.data;
    for (int32_t row = 0; row < rows; ++row) {
        int32_t offset = 0;
        int32_t rest = row;
        for (int32_t axis = last - 1; axis >= 0 && offset >= 0; --axis) {
            const int32_t index = continued_index(mode, rest % shape[axis] - front[axis], in[axis]);
            offset = index < 0 ? -1 : offset + index * strides.of[axis];
            rest /= shape[axis];
        }
        for (int32_t i = 0; i < shape[last]; ++i) {
            const int32_t index = offset < 0 ? -1 : continued_index(mode, i - front[last], in[last]);
            *out++ = index < 0 ? call.attributes.alpha : call.inputs[0].data[offset + index];
        }
    }
}

}  // namespace

const char* movement_shape(const Call& call, Extents& shape) {
    const Extents& in = call.inputs[0].shape;
    if (call.opcode == Opcode::transpose) return transposed_shape(in, call.attributes, shape);
    if (call.opcode == Opcode::concat) return concatenated_shape(call, shape);
    shape = call.attributes.shape;
    if (call.opcode == Opcode::reshape) {
        return shape.count() == in.count() ? nullptr : "the new shape has another number of elements";
    }
    if (call.opcode == Opcode::expand) {
        const bool fits = broadcast_into(shape, in) && shape == call.attributes.shape;
        return fits ? nullptr : "the input does not broadcast to the new shape";
    }
    if (shape.rank != in.rank) return rank_differs;
    for (int32_t axis = 0; axis < in.rank; ++axis) {
        if (const char* problem = check_moved_axis(call, axis)) return problem;
    }
    return nullptr;
}

void run_movement(const Call& call) {
    const Attributes& attributes = call.attributes;
    const Extents& shape = call.output.shape;
    const float* in = call.inputs[0].data;
    if (call.opcode == Opcode::concat) return concatenate(call);
    if (call.opcode == Opcode::reshape || shape.rank == 0) return copy_strided(in, strides_of(shape), call.output);
    if (call.opcode == Opcode::pad) return pad(call, attributes.pad_mode);
    if (call.opcode == Opcode::tile) return pad(call, PadMode::wrap);

    const Strides dense = strides_of(call.inputs[0].shape, shape.rank);
    Strides strides = dense;
    for (int32_t axis = 0; axis < shape.rank; ++axis) {
        if (call.opcode == Opcode::transpose) strides.of[axis] = dense.of[attributes.permutation[axis]];
        if (call.opcode != Opcode::slice) continue;
        in += attributes.start[axis] * dense.of[axis];
        if (shape[axis] > 1) strides.of[axis] *= attributes.step[axis];
    }
    copy_strided(in, strides, call.output);
}

}  // namespace dlavp::operators

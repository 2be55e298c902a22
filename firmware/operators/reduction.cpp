#include "families.h"
#include "maths.h"
#include "walk.h"

namespace dlavp::operators {
namespace {

bool finds_index(Opcode opcode) { return opcode == Opcode::arg_max || opcode == Opcode::arg_min; }

template <typename Step>
float fold_group(const Groups& groups, int32_t first, const float* in, float value, Step step) {
    groups.members(first, [&](int32_t at) { value = step(value, in[at]); });
    return value;
}

float reduce_group(Opcode opcode, const Groups& groups, int32_t first, const float* in) {
    if (opcode == Opcode::reduce_max) return fold_group(groups, first, in, -maths::infinity, maths::max<float>);
    if (opcode == Opcode::reduce_min) return fold_group(groups, first, in, maths::infinity, maths::min<float>);
    if (opcode == Opcode::reduce_prod) return fold_group(groups, first, in, 1, [](float a, float b) { return a * b; });
    const float sum = groups.sum(first, [&](int32_t at) { return in[at]; });
    return opcode == Opcode::reduce_sum ? sum : sum / static_cast<float>(groups.size());
}

int32_t best_index(const Call& call, const float* in, int32_t count, int32_t stride) {
    const bool backwards = call.attributes.reverse != 0;
    int32_t best = backwards ? count - 1 : 0;
    for (int32_t step = 1; step < count; ++step) {
        const int32_t i = backwards ? count - 1 - step : step;
        const float x = in[i * stride];
        if (call.opcode == Opcode::arg_max ? x > in[best * stride] : x < in[best * stride]) best = i;
    }
    return best;
}

void accumulate(const Attributes& attributes, const float* in, float* out, int32_t count, int32_t stride) {
    float sum = 0;
    for (int32_t step = 0; step < count; ++step) {
        const int32_t at = (attributes.reverse != 0 ? count - 1 - step : step) * stride;
        const float before = sum;
        sum += in[at];
        out[at] = attributes.exclusive != 0 ? before : sum;
    }
}

}  // namespace

const char* reduction_shape(const Call& call, Extents& shape) {
    const int32_t axis = call.attributes.axis;
    if (call.opcode == Opcode::cumsum || finds_index(call.opcode)) {
        if (!has_axis(shape, axis)) return axis_out_of_range;
        if (call.opcode == Opcode::cumsum) return nullptr;
        if (shape[axis] == 0 || shape[axis] > largest_whole_number) return "the axis must have 1 to 2^24 elements";
        shape[axis] = 1;
        return nullptr;
    }
    if (call.attributes.axes >> shape.rank != 0) return axis_out_of_range;
    shape = collapse(shape, call.attributes.axes);
    return nullptr;
}

void run_reduction(const Call& call) {
    const Extents& shape = call.inputs[0].shape;
    const float* in = call.inputs[0].data;
    float* out = call.output.data;
    if (call.opcode != Opcode::cumsum && !finds_index(call.opcode)) {
        const Groups groups(shape, call.attributes.axes);
        groups.each([&](int32_t number, int32_t first) { out[number] = reduce_group(call.opcode, groups, first, in); });
        return;
    }
    const int32_t axis = call.attributes.axis;
    const int32_t stride = shape.count(axis + 1, shape.rank);
    Groups(shape, 1U << axis).each([&](int32_t number, int32_t first) {
        if (call.opcode == Opcode::cumsum)
            return accumulate(call.attributes, in + first, out + first, shape[axis], stride);
        out[number] = static_cast<float>(best_index(call, in + first, shape[axis], stride));
    });
}

}  // namespace dlavp::operators

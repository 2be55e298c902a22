#pragma once

#include "operators.h"
#include "walk.h"

namespace dlavp::operators {

/// Gives the axes of a matrix product's operand or result that number its matrices.
constexpr Extents batch_axes(Extents shape) {
    shape[--shape.rank] = 0;
    shape[--shape.rank] = 0;
    return shape;
}

/// Calls `multiply(a, b, out, rows, depth, columns)` for each pair of matrices in a matmul call.
template <typename Multiply>
void for_each_matrix(const Call& call, Multiply multiply) {
    const Input& a = call.inputs[0];
    const Input& b = call.inputs[1];
    const Extents batch = batch_axes(call.output.shape);
    const int32_t rows = call.output.shape[batch.rank];
    const int32_t columns = call.output.shape[batch.rank + 1];
    const int32_t depth = a.shape[a.shape.rank - 1];
    const Walk<2> walk(batch,
                       {strides_of(batch_axes(a.shape), batch.rank), strides_of(batch_axes(b.shape), batch.rank)});
    walk.elements([&](int32_t position, const int32_t* at) {
        multiply(a.data + at[0] * rows * depth, b.data + at[1] * depth * columns,
                 call.output.data + position * rows * columns, rows, depth, columns);
    });
}

}  // namespace dlavp::operators

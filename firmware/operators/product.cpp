#include "product.h"

#include "families.h"

namespace dlavp::operators {

const char* product_shape(const Call& call, Extents& shape) {
    const Extents& a = call.inputs[0].shape;
    const Extents& b = call.inputs[1].shape;
    if (a.rank < 2 || b.rank < 2) return "both inputs must have two axes or more";
    if (a[a.rank - 1] != b[b.rank - 2]) return "the inner dimensions differ";
    shape = batch_axes(a);
    if (!broadcast_into(shape, batch_axes(b))) return "the batch axes do not broadcast";
    shape[shape.rank++] = a[a.rank - 2];
    shape[shape.rank++] = b[b.rank - 1];
    return nullptr;
}

void run_product(const Call& call) {
    for_each_matrix(call, [](const float* a, const float* b, float* out, int32_t rows, int32_t depth, int32_t columns) {
        for (int32_t row = 0; row < rows; ++row) {
            for (int32_t column = 0; column < columns; ++column) {
                float sum = 0;
                for (int32_t i = 0; i < depth; ++i) sum += a[row * depth + i] * b[i * columns + column];
                out[row * columns + column] = sum;
            }
        }
    });
}

}  // namespace dlavp::operators

#include "dlavp/compiler/match/lowering/weights.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "dlavp/compiler/ir/graph/call.h"

namespace dlavp::compiler::matching {

Weights reshaped(const Weights& weights, const Shape& shape) {
    return weights->shape == shape ? weights : share({shape, weights->values});
}

Tensor transposed(const float* values, const Shape& shape, const std::vector<int>& permutation) {
    Tensor result{{}, std::vector<float>(static_cast<std::size_t>(element_count(shape)))};
    for (const int axis : permutation) result.shape.push_back(shape[u32(axis)]);
    const operators::Input input{values, to_extents(shape)};
    operators::Call call{.opcode = Opcode::transpose,
                         .inputs = &input,
                         .input_count = 1,
                         .output = {result.values.data(), to_extents(result.shape)}};
    std::ranges::copy(permutation, call.attributes.permutation);
    operators::run(call);
    return result;
}

Tensor gathered(const Tensor& tensor, std::size_t axis, const std::vector<std::int64_t>& indices) {
    const std::int64_t stride = stride_of(tensor.shape, axis);
    Tensor result{tensor.shape, {}};
    result.shape[axis] = std::ssize(indices);
    result.values.resize(static_cast<std::size_t>(element_count(result.shape)));
    float* to = result.values.data();
    for (std::int64_t block = 0; block < std::ssize(tensor.values); block += stride * tensor.shape[axis]) {
        for (std::int64_t first = 0, count = 0; first < std::ssize(indices); first += count, to += count * stride) {
            const std::int64_t index = indices[u32(first)];
            count = 1;
            if (index == Select::zeros) continue;
            while (first + count < std::ssize(indices) && indices[u32(first + count)] == index + count) ++count;
            std::copy_n(tensor.values.data() + block + index * stride, count * stride, to);
        }
    }
    return result;
}

std::vector<std::int64_t> index_range(std::int64_t first, std::int64_t count) {
    std::vector<std::int64_t> indices(u32(count));
    std::iota(indices.begin(), indices.end(), first);
    return indices;
}

std::vector<float> kernel_scales(const Constant& weights, std::size_t axis) {
    if (!weights.quantisation) return {};
    const ModelQuantisation& grid = *weights.quantisation;
    if (std::ranges::any_of(grid.zero_points, [](std::int32_t zero_point) { return zero_point != 0; })) return {};
    if (grid.scales.size() == 1) return std::vector<float>(u32(weights.values->shape[axis]), grid.scales[0]);
    return std::cmp_equal(grid.axis, axis) ? grid.scales : std::vector<float>{};
}

}  // namespace dlavp::compiler::matching

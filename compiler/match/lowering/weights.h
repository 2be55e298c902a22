#pragma once

#include <cstdint>
#include <vector>

#include "dlavp/compiler/match/lowering/cubes.h"

namespace dlavp::compiler::matching {

/// Gives the same values in another shape. Copies them only if the shape differs.
Weights reshaped(const Weights& weights, const Shape& shape);
/// Reads the values as `shape`; axis i of the result is its axis `permutation[i]`.
Tensor transposed(const float* values, const Shape& shape, const std::vector<int>& permutation);
/// Gives the entries at `indices` along an axis, with zeros for `Select::zeros`.
Tensor gathered(const Tensor& tensor, std::size_t axis, const std::vector<std::int64_t>& indices);
std::vector<std::int64_t> index_range(std::int64_t first, std::int64_t count);

/// Gives the scale of each kernel, if the model gave symmetric int8 weights whose kernels lie along `axis`.
std::vector<float> kernel_scales(const Constant& weights, std::size_t axis);

}  // namespace dlavp::compiler::matching

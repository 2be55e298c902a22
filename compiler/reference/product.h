#pragma once

#include <cstddef>

namespace dlavp::compiler {

/// out = bias + a * b, with `a` and `out` dense and row-major. Row i of `b` starts at `b + b_rows[i]`; rows may
/// overlap.
struct MatrixProduct {
    const float* a = nullptr;
    const float* b = nullptr;
    const std::size_t* b_rows = nullptr;
    const float* bias = nullptr;  ///< One for each row of `a`, or null.
    float* out = nullptr;
    std::size_t rows = 0;
    std::size_t depth = 0;
    std::size_t columns = 0;
};

/// Each element is summed in order of depth and without fused multiply-adds, so the vector width changes no bit.
void multiply_matrices(const MatrixProduct& product);

}  // namespace dlavp::compiler

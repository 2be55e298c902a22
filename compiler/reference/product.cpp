#include "dlavp/compiler/reference/product.h"

#include <algorithm>
#include <vector>

#include "dlavp/support/vectors.h"

// Floats gain nothing from the instruction sets between those that are left.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_AVX3_DL)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dlavp/compiler/reference/product.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace dlavp::compiler::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, 16>;
using FloatVector = hn::Vec<Floats>;

/// Six rows by two vectors of sums fill the sixteen registers of AVX2.
constexpr std::size_t tile_rows = 6;
constexpr std::size_t widest_tile = 32;

HWY_INLINE float bias_of(const MatrixProduct& product, std::size_t row) {
    return product.bias == nullptr ? 0 : product.bias[row];
}

HWY_INLINE void add_scaled(float factor, FloatVector b0, FloatVector b1, FloatVector& sum0, FloatVector& sum1) {
    const FloatVector a = hn::Set(Floats(), factor);
    sum0 = hn::Add(sum0, hn::Mul(a, b0));
    sum1 = hn::Add(sum1, hn::Mul(a, b1));
}

/// Copies `count` columns of `b` into rows of two vectors, so that the tiles read consecutive memory.
void pack_panel(const MatrixProduct& product, std::size_t column, std::size_t count, float* panel) {
    const Floats d;
    const std::size_t lanes = hn::Lanes(d);
    for (std::size_t i = 0; i < product.depth; ++i, panel += 2 * lanes) {
        const float* row = product.b + product.b_rows[i] + column;
        if (count < 2 * lanes) {
            std::copy_n(row, count, panel);
            continue;
        }
        hn::StoreU(hn::LoadU(d, row), d, panel);
        hn::StoreU(hn::LoadU(d, row + lanes), d, panel + lanes);
    }
}

void multiply_tile(const MatrixProduct& product, const float* panel, std::size_t row, std::size_t column,
                   std::size_t count) {
    const Floats d;
    const std::size_t lanes = hn::Lanes(d);
    // Rows beyond the last repeat it.
    const auto row_at = [&](std::size_t i) { return std::min(row + i, product.rows - 1); };
    const float* a[tile_rows];
    for (std::size_t i = 0; i < tile_rows; ++i) a[i] = product.a + row_at(i) * product.depth;
    FloatVector s0 = hn::Set(d, bias_of(product, row_at(0))), t0 = s0;
    FloatVector s1 = hn::Set(d, bias_of(product, row_at(1))), t1 = s1;
    FloatVector s2 = hn::Set(d, bias_of(product, row_at(2))), t2 = s2;
    FloatVector s3 = hn::Set(d, bias_of(product, row_at(3))), t3 = s3;
    FloatVector s4 = hn::Set(d, bias_of(product, row_at(4))), t4 = s4;
    FloatVector s5 = hn::Set(d, bias_of(product, row_at(5))), t5 = s5;
    for (std::size_t i = 0; i < product.depth; ++i, panel += 2 * lanes) {
        const FloatVector b0 = hn::LoadU(d, panel);
        const FloatVector b1 = hn::LoadU(d, panel + lanes);
        add_scaled(a[0][i], b0, b1, s0, t0);
        add_scaled(a[1][i], b0, b1, s1, t1);
        add_scaled(a[2][i], b0, b1, s2, t2);
        add_scaled(a[3][i], b0, b1, s3, t3);
        add_scaled(a[4][i], b0, b1, s4, t4);
        add_scaled(a[5][i], b0, b1, s5, t5);
    }
    const auto store = [&](std::size_t i, FloatVector left, FloatVector right) HWY_ATTR {
        float partial[widest_tile];
        float* out = product.out + row_at(i) * product.columns + column;
        float* target = count == 2 * lanes ? out : partial;
        hn::StoreU(left, d, target);
        hn::StoreU(right, d, target + lanes);
        if (target != out) std::copy_n(partial, count, out);
    };
    store(0, s0, t0);
    store(1, s1, t1);
    store(2, s2, t2);
    store(3, s3, t3);
    store(4, s4, t4);
    store(5, s5, t5);
}

/// This serves depthwise convolutions and single vectors, where packing would cost as much as the product.
void multiply_row(const MatrixProduct& product, std::size_t row) {
    const Floats d;
    const std::size_t lanes = hn::Lanes(d);
    const float* a = product.a + row * product.depth;
    float* out = product.out + row * product.columns;
    std::size_t column = 0;
    for (; column + 2 * lanes <= product.columns; column += 2 * lanes) {
        FloatVector left = hn::Set(d, bias_of(product, row)), right = left;
        for (std::size_t i = 0; i < product.depth; ++i) {
            const float* b = product.b + product.b_rows[i] + column;
            add_scaled(a[i], hn::LoadU(d, b), hn::LoadU(d, b + lanes), left, right);
        }
        hn::StoreU(left, d, out + column);
        hn::StoreU(right, d, out + column + lanes);
    }
    for (; column < product.columns; ++column) {
        float sum = bias_of(product, row);
        for (std::size_t i = 0; i < product.depth; ++i) sum += a[i] * product.b[product.b_rows[i] + column];
        out[column] = sum;
    }
}

void multiply_in_tiles(const MatrixProduct& product) {
    if (product.rows < tile_rows / 2) {
        for (std::size_t row = 0; row < product.rows; ++row) multiply_row(product, row);
        return;
    }
    const std::size_t width = 2 * hn::Lanes(Floats());
    std::vector<float> panel(product.depth * width);
    for (std::size_t column = 0; column < product.columns; column += width) {
        const std::size_t count = std::min(width, product.columns - column);
        pack_panel(product, column, count, panel.data());
        for (std::size_t row = 0; row < product.rows; row += tile_rows) {
            multiply_tile(product, panel.data(), row, column, count);
        }
    }
}

}  // namespace dlavp::compiler::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace dlavp::compiler {

void multiply_matrices(const MatrixProduct& product) { DLAVP_BEST_COPY(multiply_in_tiles)(product); }

}  // namespace dlavp::compiler
#endif

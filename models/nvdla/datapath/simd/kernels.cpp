// Three x86 targets are built: AVX-512 with VNNI, AVX2 and SSE4. Without any of them the plain kernels do the work.
#define HWY_BROKEN_EMU128 1
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dlavp/models/nvdla/datapath/simd/kernels.cpp"
#include <hwy/foreach_target.h>  // before highway.h
#include <hwy/highway.h>

#include "dlavp/models/nvdla/datapath/simd/depthwise-inl.h"
#include "dlavp/models/nvdla/datapath/simd/filtering-inl.h"
#include "dlavp/models/nvdla/datapath/simd/fp16-inl.h"
#include "dlavp/models/nvdla/datapath/simd/int8-inl.h"
#include "dlavp/models/nvdla/datapath/simd/packing-inl.h"
#include "dlavp/models/nvdla/datapath/simd/pdp-inl.h"
#include "dlavp/models/nvdla/datapath/simd/sdp-inl.h"
#include "dlavp/models/nvdla/datapath/simd/winograd-inl.h"
#include "dlavp/support/vectors.h"

namespace dlavp::datapath::simd::HWY_NAMESPACE {

const KernelTable* kernel_table() {
#if HWY_TARGET == HWY_SCALAR
    return nullptr;
#else
    static const KernelTable table {
        .instruction_set = hwy::TargetName(HWY_TARGET), .block_kernels = int8::block_kernels,
        .weight_depth = int8::depth, .widen_atoms = int8::widen_atoms, .interleave_weights = int8::interleave_weights,
        .multiply_block = int8::multiply_block, .multiply_piece = int8::multiply_piece,
        .multiply_diagonal = int8::multiply_diagonal, .transform_winograd_input = int8::transform_winograd_input,
        .transform_winograd_products = int8::transform_winograd_products,
#if HWY_TARGET == HWY_AVX2
        .transform_tiles = int8::transform_tiles, .filter_block = int8::filter_block,
#endif
        .accumulate_floats = fp16::accumulate_floats, .accumulate_float_tiles = fp16::accumulate_float_tiles,
        .sdp_from_sums = sdp::from_sums, .sdp_from_bytes = sdp::from_bytes, .pool_extremes = pdp::extremes,
        .pool_sums = pdp::sums, .multiply_in_registers = int8::multiply_in_registers
    };
    return &table;
#endif
}

}  // namespace dlavp::datapath::simd::HWY_NAMESPACE

#if HWY_ONCE
namespace dlavp::datapath::simd {

const KernelTable* best_kernels() { return DLAVP_BEST_COPY(kernel_table)(); }

}  // namespace dlavp::datapath::simd
#endif

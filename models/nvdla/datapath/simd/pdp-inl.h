// Included once for each instruction set, as Highway prescribes.
#if defined(DLAVP_SIMD_PDP) == defined(HWY_TARGET_TOGGLE)
#ifdef DLAVP_SIMD_PDP
#undef DLAVP_SIMD_PDP
#else
#define DLAVP_SIMD_PDP
#endif

#include <hwy/highway.h>

#include "dlavp/models/nvdla/datapath/simd/kernels.h"

#if HWY_TARGET != HWY_SCALAR
HWY_BEFORE_NAMESPACE();
namespace dlavp::datapath::simd::HWY_NAMESPACE::pdp {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<std::int8_t, piece_lanes>;
using WideTag = hn::CappedTag<std::int8_t, 64>;
using SumTag = hn::Rebind<std::int16_t, Tag>;

HWY_INLINE hn::Vec<Tag> load_piece(const PoolLine& line, std::size_t row, std::size_t column, std::size_t lane) {
    const std::uint8_t* piece = line.first_row + row * line.row_bytes + column * line.atom_bytes + lane;
    return hn::LoadU(Tag(), reinterpret_cast<const std::int8_t*>(piece));
}

template <typename D>
HWY_INLINE void merge_rows(D d, const PoolLine& line, std::int8_t inversion, std::size_t first, std::size_t end,
                           std::uint8_t* merged) {
    for (std::size_t i = first; i < end; i += hn::MaxLanes(d)) {
        const auto* column = reinterpret_cast<const std::int8_t*>(line.first_row + i);
        auto best = hn::Set(d, INT8_MIN);
        for (std::size_t row = 0; row < line.rows; ++row) {
            best = hn::Max(best, hn::LoadU(d, column + row * line.row_bytes) ^ hn::Set(d, inversion));
        }
        hn::StoreU(best, d, reinterpret_cast<std::int8_t*>(merged + i));
    }
}

/// Takes the rows' extremes first, which fills whole vectors. `room` holds a row.
inline void extremes(const PoolLine& shared_line, bool greatest, std::uint8_t* room, std::uint8_t* output) {
    const PoolLine line = shared_line;
    const PoolLine merged{.first_row = room, .atom_bytes = line.atom_bytes};
    // Inverting every bit reverses the order, so the least is the greatest of the inverses.
    const std::int8_t inversion = greatest ? 0 : -1;
    const std::size_t whole = line.row_bytes - line.row_bytes % hn::MaxLanes(WideTag());
    merge_rows(WideTag(), line, inversion, 0, whole, room);
    merge_rows(Tag(), line, inversion, whole, line.row_bytes, room);
    for (const WindowSpan window : line.windows) {
        for (std::size_t lane = 0; lane < line.atom_bytes; lane += piece_lanes, output += piece_lanes) {
            auto best = load_piece(merged, 0, window.first, lane);
            for (std::size_t x = 1; x < window.count; ++x)
                best = hn::Max(best, load_piece(merged, 0, window.first + x, lane));
            hn::StoreU(best ^ hn::Set(Tag(), inversion), Tag(), reinterpret_cast<std::int8_t*>(output));
        }
    }
}

inline void sums(const PoolLine& line, std::int32_t* output) {
    for (const WindowSpan window : line.windows) {
        for (std::size_t lane = 0; lane < line.atom_bytes; lane += piece_lanes) {
            auto sum = hn::Zero(SumTag());
            for (std::size_t row = 0; row < line.rows; ++row) {
                for (std::size_t x = 0; x < window.count; ++x) {
                    sum = sum + hn::PromoteTo(SumTag(), load_piece(line, row, window.first + x, lane));
                }
            }
            HWY_ALIGN std::int16_t piece[piece_lanes];
            hn::Store(sum, SumTag(), piece);
            for (const std::int16_t value : piece) *output++ = value;
        }
    }
}

}  // namespace dlavp::datapath::simd::HWY_NAMESPACE::pdp
HWY_AFTER_NAMESPACE();
#endif
#endif

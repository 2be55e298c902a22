#include "dlavp/models/nvdla/timing/engine/pdp_flush.h"

#include "dlavp/models/nvdla/timing/hardware.h"

namespace dlavp::timing {
namespace {

PdpFlush flush_of(Count size, Count kernel, Count stride, Count pad_before, Count pad_after) {
    const bool small = size + pad_before < kernel;
    const Count results =
        pad_after < stride ? 0 : (small ? size + pad_before + pad_after - kernel : pad_after) / stride;
    const Count before_first_result = (small ? size : kernel - pad_before) - 1;
    return {results, std::max<Count>(0, results - before_first_result),
            std::max<Count>(0, before_first_result - results)};
}

}  // namespace

PdpFlush right_flush(const arch::Pdp& op, std::uint32_t strip) {
    return flush_of(op.input.size.width, op.kernel.x, op.stride.x, strip == 0 ? op.padding.left : 0,
                    strip + 1 == op.strips ? op.padding.right : 0);
}

// Output lines take the line buffer's banks in turn, and each surface starts again with bank 0. The windows that begin
// in its top padding all open on its first line, so a flushed line that holds one of their banks must leave before
// that, and with it every earlier one. The RTL checks this only where two or more lines would be hidden.
PdpFlush bottom_flush(const arch::Pdp& op) {
    PdpFlush flush = flush_of(op.input.size.height, op.kernel.y, op.stride.y, op.padding.top, op.padding.bottom);
    if (flush.hidden() < 2) return flush;
    const Count banks = divide_up(op.kernel.y, op.stride.y);
    const Count opening_banks = std::min<Count>(op.padding.top / op.stride.y + 1, pdp::checked_opening_banks);
    const Count beyond_first_window = Count{op.input.size.height} - 1 + op.padding.top - op.kernel.y;
    const Count before_last_line = beyond_first_window < 0 ? 0 : beyond_first_window / op.stride.y + 1;
    for (Count line = flush.exposed; line < flush.results; ++line) {
        if ((before_last_line + 1 + line) % banks < opening_banks) flush.exposed = line + 1;
    }
    return flush;
}

}  // namespace dlavp::timing

// A whole core that has only GLB's interrupt and a timer for PDP, behind a slow register bus.

#include "late_design.h"

#include <map>

#include "dlavp/models/nvdla/arch/registers.h"
#include "dlavp/models/nvdla/rtl/adapter/dlavp_rtl.h"

namespace dlavp::testing::late_design {
namespace {

class Design {
public:
    void cycle(dlavp_rtl_pins& pins) {
        pins.csb_ready = pins.csb_answer_valid = 1;
        pins.csb_answer = 1;  // The only read is for the end of CBUF's flush.
        if (pins.csb_valid && pins.csb_write) writes_[now_ + write_cycles] = {pins.csb_address * 4U, pins.csb_data};
        if (const auto due = writes_.extract(now_)) write(due.mapped().first, due.mapped().second);
        if (const auto due = done_bits_.extract(now_)) status_ |= due.mapped();
        pins.interrupt = (status_ & ~mask_) != 0;
        ++now_;
    }

private:
    void write(std::uint32_t address, std::uint32_t value) {
        const auto is = [&](arch::Register reg) { return address == register_address(arch::nv_small, reg); };
        if (is(arch::reg::glb::S_INTR_MASK)) mask_ = value;
        if (is(arch::reg::glb::S_INTR_STATUS)) status_ &= ~value;
        if (is(arch::reg::pdp::D_OP_ENABLE)) done_bits_[now_ + layer_cycles] = done_bit(arch::Done::pdp, layers_++ % 2);
    }

    std::uint64_t now_ = 0;
    std::map<std::uint64_t, std::pair<std::uint32_t, std::uint32_t>> writes_;
    std::map<std::uint64_t, std::uint32_t> done_bits_;
    std::uint32_t layers_ = 0;
    std::uint32_t mask_ = 0;
    std::uint32_t status_ = 0;
};

}  // namespace
}  // namespace dlavp::testing::late_design

const dlavp_rtl_plugin* dlavp_rtl_plugin_entry() {
    using dlavp::testing::late_design::Design;
    static const dlavp_rtl_plugin plugin{
        .version = DLAVP_RTL_VERSION,
        .engines = DLAVP_RTL_CONV | DLAVP_RTL_SDP | DLAVP_RTL_PDP | DLAVP_RTL_CDP,
        .bus_bytes = dlavp::arch::nv_small.bus_bytes(),
        .has_sram_port = 0,
        .create = []() -> void* { return new Design; },
        .destroy = [](void* design) { delete static_cast<Design*>(design); },
        .cycle = [](void* design, dlavp_rtl_pins* pins) { static_cast<Design*>(design)->cycle(*pins); },
        .record = nullptr};
    return &plugin;
}

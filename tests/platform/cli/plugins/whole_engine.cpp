// The example engine, passed off as a whole core. That serves a network that only pools.

#include <dlfcn.h>

#include "dlavp/models/nvdla/arch/registers.h"
#include "dlavp/models/nvdla/rtl/adapter/dlavp_rtl.h"

namespace {

const dlavp_rtl_plugin& pool_engine() {
    static void* const entry = dlsym(dlopen(POOL_ENGINE, RTLD_NOW), "dlavp_rtl_plugin_entry");
    return *reinterpret_cast<decltype(&dlavp_rtl_plugin_entry)>(entry)();
}

void cycle_with_cleared_buffer(void* design, dlavp_rtl_pins* pins) {
    using namespace dlavp::arch;
    pool_engine().cycle(design, pins);
    if (pins->csb_address * 4U == register_address(nv_small, reg::cdma::S_CBUF_FLUSH_STATUS)) pins->csb_answer = 1;
}

}  // namespace

const dlavp_rtl_plugin* dlavp_rtl_plugin_entry() {
    static dlavp_rtl_plugin whole = pool_engine();
    whole.engines = DLAVP_RTL_CONV | DLAVP_RTL_SDP | DLAVP_RTL_PDP | DLAVP_RTL_CDP;
    whole.cycle = cycle_with_cleared_buffer;
    return &whole;
}

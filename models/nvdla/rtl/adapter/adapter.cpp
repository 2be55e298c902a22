// Joins a Verilated design to dlavp_rtl.h. dlavp_rtl_plugin() compiles it once for each design, with a generated
// ports.h that says what the design calls its ports.

#include <cstring>
#include <memory>

#include "Vdesign.h"
#include "dlavp_rtl.h"
#include "ports.h"

#if VM_TRACE
#include "verilated_fst_c.h"
#endif

#define PORT(name) top.DLAVP_PORT_##name

#define DRIVE_AXI(bus)                                                                          \
    PORT(bus##_ar_arready) = PORT(bus##_aw_awready) = PORT(bus##_w_wready) = 1;                 \
    PORT(bus##_r_rvalid) = pins.bus.read_valid;                                                 \
    PORT(bus##_r_rid) = pins.bus.read_id;                                                       \
    PORT(bus##_r_rlast) = pins.bus.read_last;                                                   \
    std::memcpy(bytes_of(PORT(bus##_r_rdata)), pins.bus.read_data, sizeof PORT(bus##_r_rdata)); \
    PORT(bus##_b_bvalid) = pins.bus.response_valid;                                             \
    PORT(bus##_b_bid) = pins.bus.response_id

#define SAMPLE_AXI(bus)                                                                           \
    pins.bus.read_ready = PORT(bus##_r_rready);                                                   \
    pins.bus.response_ready = PORT(bus##_b_bready);                                               \
    pins.bus.read_request = {PORT(bus##_ar_araddr), PORT(bus##_ar_arvalid), PORT(bus##_ar_arid),  \
                             PORT(bus##_ar_arlen)};                                               \
    pins.bus.write_request = {PORT(bus##_aw_awaddr), PORT(bus##_aw_awvalid), PORT(bus##_aw_awid), \
                              PORT(bus##_aw_awlen)};                                              \
    pins.bus.write_valid = PORT(bus##_w_wvalid);                                                  \
    pins.bus.write_strobe = PORT(bus##_w_wstrb);                                                  \
    std::memcpy(pins.bus.write_data, bytes_of(PORT(bus##_w_wdata)), sizeof PORT(bus##_w_wdata))

namespace {

/// Verilator keeps a port of any width as little-endian words.
template <typename Port>
void* bytes_of(Port& port) {
    return std::addressof(port);
}

struct Design {
    Design() { DLAVP_TIE_INPUTS(top); }
    ~Design() {
        record(nullptr);
        top.final();
    }

    void cycle(dlavp_rtl_pins& pins) {
        DLAVP_SET_RESETS(top, !pins.in_reset);
        PORT(csb2nvdla_valid) = pins.csb_valid;
        PORT(csb2nvdla_write) = pins.csb_write;
        PORT(csb2nvdla_addr) = pins.csb_address;
        PORT(csb2nvdla_wdat) = pins.csb_data;
        DRIVE_AXI(dbb);
#if DLAVP_HAS_SRAM
        DRIVE_AXI(sram);
#endif
        half_cycle(0);
        pins.csb_ready = PORT(csb2nvdla_ready);
        pins.csb_answer_valid = PORT(nvdla2csb_valid);
        pins.csb_answer = PORT(nvdla2csb_data);
        SAMPLE_AXI(dbb);
#if DLAVP_HAS_SRAM
        SAMPLE_AXI(sram);
#endif
        half_cycle(1);
        pins.interrupt = PORT(dla_intr);
    }

    void half_cycle(CData level) {
        DLAVP_SET_CLOCKS(top, level);
        top.eval();
#if VM_TRACE
        if (waveform) waveform->dump(context->time());
#endif
        context->timeInc(1);
    }

    bool record([[maybe_unused]] const char* path) {
#if VM_TRACE
        if (waveform) waveform->close();
        waveform.reset();
        if (path == nullptr) return true;
        constexpr int all_levels = 99;
        waveform = std::make_unique<VerilatedFstC>();
        top.trace(waveform.get(), all_levels);
        waveform->open(path);
        return waveform->isOpen();
#else
        return false;
#endif
    }

    static std::unique_ptr<VerilatedContext> make_context() {
        auto context = std::make_unique<VerilatedContext>();
        context->threads(1);
        // A design that looks for plusargs aborts unless it has been given a command line.
        context->commandArgs(0, static_cast<const char**>(nullptr));
        context->traceEverOn(VM_TRACE);
        return context;
    }

    std::unique_ptr<VerilatedContext> context = make_context();
    Vdesign top{context.get()};
#if VM_TRACE
    std::unique_ptr<VerilatedFstC> waveform;
#endif
};

constexpr auto bus_bytes = sizeof(std::declval<Vdesign>().DLAVP_PORT_dbb_r_rdata);
static_assert(bus_bytes <= DLAVP_RTL_WIDEST_BUS, "the memory ports may be at most 512 bits wide");

int record(void* design, const char* path) { return static_cast<Design*>(design)->record(path); }

}  // namespace

const dlavp_rtl_plugin* dlavp_rtl_plugin_entry() {
    static const dlavp_rtl_plugin plugin{
        DLAVP_RTL_VERSION,
        DLAVP_ENGINES,
        bus_bytes,
        DLAVP_HAS_SRAM,
        []() -> void* { return new Design; },
        [](void* design) { delete static_cast<Design*>(design); },
        [](void* design, dlavp_rtl_pins* pins) { static_cast<Design*>(design)->cycle(*pins); },
        VM_TRACE ? record : nullptr,
    };
    return &plugin;
}

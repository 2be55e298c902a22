#pragma once

#include <memory>

#include "dlavp/models/bus/sockets.h"
#include "dlavp/models/dram/memory_timing.h"
#include "dlavp/models/dram/storage.h"

namespace dlavp::dram {

/// A TLM-2.0 base-protocol memory, addressed from zero, with DMI and debug transport. Its timing is reserved when a
/// request arrives, so it completes every non-blocking transaction early, with an annotated delay.
class Memory final : public sc_core::sc_module, private tlm::tlm_fw_transport_if<> {
public:
    bus::TargetSocket socket{"socket"};

    /// With no timing, every access is instant and uncounted.
    Memory(const sc_core::sc_module_name& name, std::uint64_t size, std::unique_ptr<MemoryTiming> timing);

    Storage& storage() { return storage_; }
    Statistics statistics() const { return timing_ ? timing_->statistics() : Statistics{}; }

private:
    void b_transport(bus::Payload& payload, sc_core::sc_time& delay) override;
    tlm::tlm_sync_enum nb_transport_fw(bus::Payload& payload, tlm::tlm_phase& phase, sc_core::sc_time& delay) override;
    bool get_direct_mem_ptr(bus::Payload& payload, tlm::tlm_dmi& dmi) override;
    unsigned transport_dbg(bus::Payload& payload) override;

    void move_data(bus::Payload& payload);
    void add_time(bus::Payload& payload, sc_core::sc_time& delay);

    Storage storage_;
    std::unique_ptr<MemoryTiming> timing_;
};

}  // namespace dlavp::dram

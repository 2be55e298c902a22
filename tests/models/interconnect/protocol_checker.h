#pragma once

#include <map>
#include <set>
#include <string>

#include "dlavp/models/bus/sockets.h"

namespace dlavp::testing {

/// Stands between two sockets, and notes each rule of the TLM-2.0 base protocol that either side breaks.
class ProtocolChecker final : public sc_core::sc_module,
                              private tlm::tlm_fw_transport_if<>,
                              private tlm::tlm_bw_transport_if<> {
public:
    bus::TargetSocket in{"in"};
    bus::InitiatorSocket out{"out"};

    explicit ProtocolChecker(const sc_core::sc_module_name& name);

    std::set<std::string> broken_rules{};
    std::uint64_t completed = 0;

private:
    struct Open {
        tlm::tlm_phase phase{};
        sc_core::sc_time time{};
        tlm::tlm_command command{};
        unsigned char* data = nullptr;
        unsigned length = 0;
    };

    tlm::tlm_sync_enum nb_transport_fw(bus::Payload& payload, tlm::tlm_phase& phase, sc_core::sc_time& delay) override;
    tlm::tlm_sync_enum nb_transport_bw(bus::Payload& payload, tlm::tlm_phase& phase, sc_core::sc_time& delay) override;
    void b_transport(bus::Payload& payload, sc_core::sc_time& delay) override;
    bool get_direct_mem_ptr(bus::Payload& payload, tlm::tlm_dmi& dmi) override;
    unsigned transport_dbg(bus::Payload& payload) override { return out->transport_dbg(payload); }
    void invalidate_direct_mem_ptr(sc_dt::uint64 first, sc_dt::uint64 last) override {
        in->invalidate_direct_mem_ptr(first, last);
    }

    void require(bool holds, const char* rule);
    void check_new(const bus::Payload& payload);
    void enter(bus::Payload& payload, tlm::tlm_phase phase, const sc_core::sc_time& delay);
    void complete(bus::Payload& payload, const sc_core::sc_time& delay);
    /// Checks a non-blocking call, made by `call`, and its return.
    template <typename Call>
    tlm::tlm_sync_enum pass(bool forward, bus::Payload& payload, tlm::tlm_phase& phase, sc_core::sc_time& delay,
                            Call call);

    std::map<const bus::Payload*, Open> open_;
};

}  // namespace dlavp::testing

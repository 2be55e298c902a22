#pragma once

#include <tlm_utils/peq_with_get.h>

#include <deque>
#include <map>

#include "dlavp/models/bus/hazard_tracker.h"
#include "dlavp/models/bus/initiator.h"
#include "dlavp/models/devices/device_activity.h"

namespace dlavp::devices {

/// Adds each finished transaction to a device's activity.
class ActivityRecorder {
public:
    void add(const DmaTransfer& transfer);
    /// Numbers transactions across all of the device's ports.
    std::uint32_t next_number() { return numbered_++; }

    DeviceActivity activity{};

private:
    std::uint32_t numbered_ = 0;
    std::uint64_t recorded_ = 0;
    std::uint64_t group_ = 1;  ///< So many transactions go into one entry.
};

/// Stands between a user's DMA socket and the interconnect. Blocking and non-blocking transactions alike go on as
/// arbitrated bursts, are checked for races and are recorded. It refuses DMI, which would hide the traffic.
class DmaPort final : public sc_core::sc_module, private tlm::tlm_fw_transport_if<> {
public:
    bus::TargetSocket in{"in"};
    bus::InitiatorSocket out{"out"};

    /// `hazards` is null if the port leads to a memory that the tracker does not watch.
    DmaPort(const sc_core::sc_module_name& name, bus::Clock clock, ActivityRecorder& recorder,
            bus::HazardTracker* hazards);

private:
    struct Transaction {
        bus::Payload* payload = nullptr;
        sc_core::sc_event* blocked_caller = nullptr;
        std::uint32_t number = 0;
        bus::Time start = 0;
        bus::Time end = 0;
        std::uint64_t unanswered = 0;
        bool failed = false;
    };

    void b_transport(bus::Payload& payload, sc_core::sc_time& delay) override;
    tlm::tlm_sync_enum nb_transport_fw(bus::Payload& payload, tlm::tlm_phase& phase, sc_core::sc_time& delay) override;
    bool get_direct_mem_ptr(bus::Payload& /*payload*/, tlm::tlm_dmi& /*dmi*/) override { return false; }
    unsigned transport_dbg(bus::Payload& payload) override { return port_.socket->transport_dbg(payload); }

    void accept(bus::Payload& payload, const sc_core::sc_time& delay, sc_core::sc_event* blocked_caller);
    void start(Transaction& transaction);
    void answered(const bus::Initiator::Response& response);
    void finish(Transaction& transaction);
    void respond();
    bus::HazardTracker::Party party() const { return {.device = recorder_.activity.name.c_str()}; }

    bus::Clock clock_;
    ActivityRecorder& recorder_;
    bus::HazardTracker* hazards_;
    bus::Initiator port_;
    std::map<std::uint32_t, Transaction> open_;
    tlm_utils::peq_with_get<Transaction> starting_{"starting"};
    tlm_utils::peq_with_get<Transaction> finishing_{"finishing"};
    std::deque<bus::Payload*> responses_;
    bool responding_ = false;
    sc_core::sc_event response_ended_;
};

}  // namespace dlavp::devices

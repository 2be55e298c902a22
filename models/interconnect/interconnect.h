#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "dlavp/models/bus/chunk.h"
#include "dlavp/models/bus/sockets.h"
#include "dlavp/models/interconnect/interconnect_spec.h"

namespace dlavp::interconnect {

/// Addresses that lead an initiator to a target, which sees them from zero.
struct Route {
    std::uint64_t base = 0;
    std::uint64_t size = 0;
    std::size_t target = 0;
    bus::Time read_latency = 0;  ///< Added to blocking reads, for a target that lies far away. Writes are posted.
    bool core_local = false;     ///< The target sits beside the processor, so blocking accesses cross no wires.
};

/// A crossbar on the TLM-2.0 base protocol. Non-blocking transactions are arbitrated where several initiators share a
/// target. Blocking ones, which are a processor's short accesses, pay the latency and go straight through.
class Interconnect final : public sc_core::sc_module {
public:
    Interconnect(const sc_core::sc_module_name& name, const InterconnectSpec& spec);
    ~Interconnect() override;

    /// Returns the target's number, for routes. Add all targets before the first initiator.
    std::size_t add_target(bus::TargetSocket& socket);
    /// Returns the socket to bind the initiator to.
    bus::TargetSocket& add_initiator(std::vector<Route> routes, const Qos& qos = {});

    std::size_t initiators() const { return initiators_.size(); }
    /// How long the oldest request of an initiator has been waiting for the arbiter. They count in the order of adding.
    bus::Time longest_wait(std::size_t initiator) const;

private:
    struct Request;
    struct InitiatorPort;
    struct TargetPort;

    tlm::tlm_sync_enum accept(InitiatorPort& initiator, bus::Payload& payload, tlm::tlm_phase& phase,
                              sc_core::sc_time& delay);
    /// True if the target completes it at once. The request's time is then that of the response.
    bool send(Request& request);
    void throttle(Request& request, bus::ChunkShape& shape);
    void complete(Request& request, bus::Time time);
    void serve();
    void grant(TargetPort& target);
    void respond(InitiatorPort& initiator);

    InterconnectSpec spec_;
    std::vector<std::unique_ptr<InitiatorPort>> initiators_;
    std::vector<std::unique_ptr<TargetPort>> targets_;
    sc_core::sc_event work_;
};

}  // namespace dlavp::interconnect

#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "dlavp/models/bus/clock.h"
#include "dlavp/models/bus/initiator.h"
#include "dlavp/models/nvdla/datapath/memory.h"
#include "dlavp/models/nvdla/timing/memory_port.h"

namespace dlavp::core {

/// A core's two memory ports. The timing model's chunks leave as approximately-timed transactions, and the datapath's
/// bytes go by the fastest untimed way that the memory offers. Make it inside the core's module, and call it from a
/// thread, because a foreign memory may wait. A bus error is thrown as SimulationFault.
class DmaBridge final : public timing::MemoryPort, public datapath::Memory {
public:
    /// Called from within `issue`, or later from another process. It must not wait.
    using ReplyHandler = std::function<void(std::uint64_t tag, const timing::Reply& reply)>;

    DmaBridge(bus::Clock clock, ReplyHandler handler);

    /// An SRAM socket that is not needed may be left unbound.
    bus::InitiatorSocket& socket(arch::Ram ram) { return port(ram).socket; }

    /// `now` counts cycles from time zero, and may lie ahead of the kernel's time.
    void issue(const timing::Chunk& chunk, timing::Cycles now) override;

    std::uint8_t* direct(arch::Location at, std::uint64_t bytes, bool for_writing) override;
    void read(arch::Location at, std::span<std::uint8_t> bytes) override;
    void write(arch::Location at, std::span<const std::uint8_t> bytes) override;

private:
    bus::Initiator& port(arch::Ram ram) { return ram == arch::Ram::dram ? dram_ : sram_; }
    void respond(arch::Ram ram, const bus::Initiator::Response& response);

    bus::Clock clock_;
    ReplyHandler handler_;
    bus::Initiator dram_;
    bus::Initiator sram_;
};

}  // namespace dlavp::core

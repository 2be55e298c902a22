#include "dlavp/models/nvdla/core/dma_bridge.h"

#include <algorithm>

#include "dlavp/support/error.h"

namespace dlavp::core {
namespace {

[[noreturn]] void throw_bus_error(arch::Location at, std::uint64_t bytes, bool write) {
    throw SimulationFault(
        fmt::format("bus error: NVDLA {} {} bytes at {:#x} on its {} port, where there is no memory; check the "
                    "operation's addresses, strides and RAM types",
                    write ? "writes" : "reads", bytes, at.address, at.ram == arch::Ram::dram ? "DRAM" : "SRAM"));
}

}  // namespace

DmaBridge::DmaBridge(bus::Clock clock, ReplyHandler handler)
    : clock_(clock),
      handler_(std::move(handler)),
      dram_("dma_dbb", [this](const auto& response) { respond(arch::Ram::dram, response); }),
      sram_("dma_sram", [this](const auto& response) { respond(arch::Ram::sram, response); }) {}

void DmaBridge::issue(const timing::Chunk& chunk, timing::Cycles now) {
    const bus::ChunkShape shape{.id = static_cast<std::uint32_t>(chunk.client),
                                .beat_bytes = chunk.beat_bytes,
                                .burst_beats = chunk.burst_beats,
                                .window = chunk.window,
                                .pace = static_cast<bus::Time>(chunk.pace * static_cast<double>(clock_.period)),
                                .turnaround = clock_.time(chunk.turnaround),
                                .beat_time = clock_.period,
                                .overdue = clock_.time(chunk.overdue),
                                .lead = clock_.time(chunk.lead)};
    port(chunk.at.ram)
        .time({.address = chunk.at.address,
               .bytes = static_cast<std::uint32_t>(chunk.bytes()),
               .write = chunk.write,
               .start = clock_.time(now),
               .shape = shape},
              chunk.tag);
}

void DmaBridge::respond(arch::Ram ram, const bus::Initiator::Response& response) {
    const bus::Chunk& chunk = response.chunk;
    if (!response.ok) throw_bus_error({ram, chunk.address}, chunk.bytes, chunk.write);
    // A memory that knows nothing of chunks still cannot answer a beat before it is asked for.
    const bus::Time last_request = chunk.start + (chunk.beats() - 1) * chunk.shape.pace;
    const auto cycle = [&](bus::Time time) { return static_cast<timing::Cycles>(clock_.cycles(time)); };
    handler_(response.tag, {.first = cycle(std::max(response.times.first_beat, chunk.start + 1)),
                            .last = cycle(std::max(response.times.last_beat, last_request + 1))});
}

std::uint8_t* DmaBridge::direct(arch::Location at, std::uint64_t bytes, bool for_writing) {
    return port(at.ram).direct(at.address, bytes, for_writing);
}

void DmaBridge::read(arch::Location at, std::span<std::uint8_t> bytes) {
    if (!port(at.ram).read(at.address, bytes)) throw_bus_error(at, bytes.size(), false);
}

void DmaBridge::write(arch::Location at, std::span<const std::uint8_t> bytes) {
    if (!port(at.ram).write(at.address, bytes)) throw_bus_error(at, bytes.size(), true);
}

}  // namespace dlavp::core

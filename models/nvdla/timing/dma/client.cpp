#include "dlavp/models/nvdla/timing/dma/client.h"

#include <utility>

namespace dlavp::timing {

DmaClient::DmaClient(const DmaSetup& setup, Client id, const Regions& regions, bool writes)
    : longest_chunk_(setup.longest_chunk),
      chunk_beats_(setup.options.chunk_bytes / setup.config.bus_bytes()),
      writes_(writes),
      id_(id),
      walk_(regions, setup.config.bus_bytes(), setup.options),
      beat_bytes_(setup.config.bus_bytes()),
      dram_burst_(mcif::dram_burst(setup.config)),
      port_burst_(setup.config.max_burst),
      sram_burst_(setup.config.sram_max_burst) {
    if (beats() > 0) port_ = walk_.at().ram;
    mean_burst_ = mean_burst_beats(regions, beat_bytes_, burst_beats());
    const PortSettings& settings = setup.options.ports.of(port_);
    weight_ = std::max<double>(1, settings.read_weights[static_cast<std::size_t>(id)]);
    outstanding_ = std::max<Count>(burst_beats(), writes ? settings.outstanding_writes : settings.outstanding_reads);
}

void DmaClient::add_to(LayerReport& report) const {
    (writes_ ? report.sram.write_beats : report.sram.read_beats) += sram_beats_;
    (writes_ ? report.dram.write_beats : report.dram.read_beats) += requested_ - sram_beats_;
}

Count DmaClient::beats_within(Time cycles, Time pace) const {
    return std::max(burst_beats(), static_cast<Count>(cycles / pace));
}

Chunk DmaClient::issue(Cycles now, const Grant& grant) {
    const Time start = due();
    Transfer transfer = plan(start, std::min(walk_.contiguous(), std::max(chunk_beats_, burst_beats())), grant);
    transfer.issued = start;
    transfer.sent = now;
    const Chunk chunk{.tag = static_cast<std::uint32_t>(erased_tags_ + in_flight_.size()),
                      .client = id_,
                      .write = writes_,
                      .at = walk_.at(),
                      .beats = static_cast<std::uint32_t>(transfer.beats),
                      .beat_bytes = beat_bytes_,
                      .burst_beats = port_ == arch::Ram::dram ? port_burst_ : static_cast<std::uint32_t>(sram_burst_),
                      .window = static_cast<std::uint32_t>(transfer.window),
                      .turnaround = static_cast<Cycles>(transfer.turnaround),
                      .pace = transfer.pace,
                      .overdue = std::max<Cycles>(0, now - static_cast<Cycles>(start)),
                      .lead = static_cast<Cycles>(transfer.lead)};
    in_flight_.push_back(transfer);
    requested_ += transfer.beats;
    if (port_ == arch::Ram::sram) sram_beats_ += transfer.beats;
    walk_.advance(transfer.beats);
    if (requested_ < beats() && walk_.at().ram != port_) {
        port_ = walk_.at().ram;
        port_changed_at_ = requested_;
    }
    forget_due();
    return chunk;
}

void DmaClient::reply(std::uint32_t tag, const Reply& reply) {
    Transfer& transfer = in_flight_.at(tag - erased_tags_);
    transfer.first = transfer.issued + static_cast<Time>(reply.first - transfer.sent);
    transfer.last = transfer.issued + static_cast<Time>(reply.last - transfer.sent);
    // Replies come in whole cycles. One that kept the pace gets its fraction back, or the errors would add up.
    const Time on_pace = transfer.first + static_cast<Time>(transfer.beats - 1) * transfer.pace;
    if (transfer.last < on_pace + 1 && transfer.last > on_pace - 1) transfer.last = on_pace;

    while (oldest_ < in_flight_.size() && in_flight_[oldest_].first != unknown) answered(in_flight_[oldest_++]);
    forget_due();
    if (2 * oldest_ < in_flight_.size()) return;
    in_flight_.erase(in_flight_.begin(), in_flight_.begin() + static_cast<std::ptrdiff_t>(oldest_));
    erased_tags_ += static_cast<std::uint32_t>(std::exchange(oldest_, 0));
}

}  // namespace dlavp::timing

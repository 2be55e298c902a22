#include "dlavp/models/devices/traffic_generator.h"

#include <algorithm>

#include "dlavp/models/bus/faults.h"
#include "dlavp/models/bus/kernel_time.h"
#include "dlavp/support/error.h"

namespace dlavp::devices {

TrafficGenerator::TrafficGenerator(const sc_core::sc_module_name& name, const TrafficSpec& spec, std::uint64_t base)
    : Device(name),
      spec_(spec),
      base_(base),
      bursts_(static_cast<std::uint32_t>(bus::divide_up(spec.request_bytes, spec.burst_bytes))),
      period_(bus::divide_up(spec.request_bytes * bus::second, spec.bytes_per_second)),
      port_("port", [this](const auto& response) { answered(response); }),
      random_(spec.seed) {
    port_.socket.bind(socket);
    bus::spawn_method(due_event_, [this] { issue(); });
}

void TrafficGenerator::start_of_simulation() { due_event_.notify(sc_core::SC_ZERO_TIME); }

std::uint64_t TrafficGenerator::bytes_moved() const {
    const auto under_way = std::count_if(recent_.begin(), recent_.end(),
                                         [](const bus::ChunkTimes& times) { return times.last_beat > bus::now(); });
    return (answered_ - static_cast<std::uint64_t>(under_way)) * spec_.request_bytes;
}

std::uint64_t TrafficGenerator::next_offset() {
    const std::uint64_t places = spec_.footprint / spec_.request_bytes;
    switch (spec_.pattern) {
        case TrafficPattern::sequential:
            return requests_ % places * spec_.request_bytes;
        case TrafficPattern::random:
            return random_() % places * spec_.request_bytes;
        default:
            return requests_ % ((spec_.footprint - spec_.request_bytes) / spec_.stride + 1) * spec_.stride;
    }
}

void TrafficGenerator::issue() {
    const bus::Chunk chunk{.address = base_ + next_offset(),
                           .bytes = spec_.request_bytes,
                           .write = spec_.write,
                           .start = bus::now(),
                           .shape = {.beat_bytes = spec_.burst_bytes, .window = spec_.outstanding}};
    port_.time(chunk, requests_++);
}

void TrafficGenerator::answered(const bus::Initiator::Response& response) {
    if (!response.ok) {
        throw SimulationFault(fmt::format("bus error: {} finds no memory at {:#x}", name(), response.chunk.address));
    }
    ++answered_;
    recent_.push_back(response.times);
    if (recent_.size() > bus::divide_up(spec_.outstanding, bursts_)) recent_.pop_front();
    // Like a display's FIFO, it makes up for a short hold-up, and loses what lies further back.
    constexpr bus::Time longest_backlog = 10'000 * bus::nanosecond;
    due_ = std::max(due_ + period_, bus::now() - std::min(bus::now(), longest_backlog));
    due_event_.notify(bus::delay_until(std::max(due_, window_opens())));
}

bus::Time TrafficGenerator::window_opens() const {
    if (answered_ * bursts_ < spec_.outstanding) return 0;
    // The next burst waits for the answer to the one that lies a window before it.
    const std::uint64_t index = recent_.size() * bursts_ - spec_.outstanding;
    const bus::ChunkTimes& oldest = recent_.front();
    return oldest.first_beat + (oldest.last_beat - oldest.first_beat) * index / std::max(bursts_ - 1, 1U);
}

}  // namespace dlavp::devices

#include "dlavp/models/nvdla/timing/memory_port.h"

#include <algorithm>
#include <cmath>

namespace dlavp::timing {

Reply fixed_latency_reply(const Chunk& chunk, Cycles now, Cycles latency, double cycles_per_beat) {
    const double pace = std::max(chunk.pace, cycles_per_beat);
    const double window_period = std::max(chunk.window * pace, static_cast<double>(latency + chunk.turnaround));
    const std::uint32_t windows = (chunk.beats - 1) / chunk.window;
    const std::uint32_t rest = (chunk.beats - 1) % chunk.window;
    return {now + latency, now + latency + std::llround(windows * window_period + rest * pace)};
}

}  // namespace dlavp::timing

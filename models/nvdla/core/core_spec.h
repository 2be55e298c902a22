#pragma once

#include <cstdint>
#include <functional>

#include "dlavp/models/bus/clock.h"
#include "dlavp/models/nvdla/arch/config.h"
#include "dlavp/models/nvdla/arch/operation.h"

namespace dlavp::bus {
struct LayerEvent;
}

namespace dlavp::core {

/// `functional` computes each layer in no time; `timing` takes the time and computes nothing.
enum class Mode : std::uint8_t { full, functional, timing };

/// Told of each layer when its results are in memory, just before its last done bit is set.
using LayerObserver = std::function<void(const arch::Job&, const bus::LayerEvent&)>;

struct CoreSpec {
    arch::Config config{};
    bus::Clock clock{};
    Mode mode = Mode::full;
    std::uint32_t index = 0;        ///< among the system's cores, for events and messages
    std::uint32_t chunk_bytes = 0;  ///< most bytes in one transaction; 0 leaves it to the timing model
    /// Cycles from time zero until CBUF has been cleared, if the simulation is to start at reset.
    std::uint32_t flush_cycles = 0;
};

}  // namespace dlavp::core

#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "dlavp/models/bus/clock.h"
#include "dlavp/models/nvdla/arch/config.h"
#include "dlavp/models/nvdla/arch/operation.h"
#include "dlavp/models/nvdla/core/layer_record.h"

namespace dlavp::core {

/// `functional` computes each layer in no time; `timing` takes the time and computes nothing.
enum class Mode : std::uint8_t { full, functional, timing };

/// Told of each layer when its results are in memory, just before its last done bit is set.
using LayerObserver = std::function<void(const arch::Job&, const LayerRecord&)>;

/// What the software calls a layer.
struct LayerLabel {
    std::string name{};                ///< It may be empty.
    std::vector<std::string> nodes{};  ///< It computes these nodes of the network.
    bool repeat = false;               ///< It has run before, for an earlier sample.
    /// The network's own multiply-adds in the layer. Without them, all that the layer is programmed to do counts.
    std::optional<std::uint64_t> macs{};
};

/// Asked once for each layer, in the order in which they are enabled.
using LayerNamer = std::function<LayerLabel(std::uint32_t core, const arch::Job&)>;

class Interposer;

struct CoreSpec {
    arch::Config config{};
    bus::Clock clock{};
    Mode mode = Mode::full;
    std::uint32_t index = 0;        ///< Events and messages call the core by this number.
    std::uint32_t chunk_bytes = 0;  ///< This limits a transaction, and 0 leaves that to the timing model.
    /// Cycles from time zero until CBUF has been cleared, if the simulation is to start at reset.
    std::uint32_t flush_cycles = 0;
    /// Makes what stands between the registers and the model, in that order. Optional.
    std::function<std::vector<std::unique_ptr<Interposer>>(const CoreSpec&)> interposers{};
    /// Sends transactions ahead of the kernel's time, with their delays, while no other process is due. That is quicker
    /// and changes no cycle, provided that the memory answers at once and no arbiter has to choose between initiators.
    bool runs_ahead = false;
};

}  // namespace dlavp::core

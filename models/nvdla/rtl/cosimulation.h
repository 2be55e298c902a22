#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace dlavp::core {
struct CoreSpec;
}

namespace dlavp::rtl {

/// Layers by their names or their nodes', with the shell's wildcards. A layer that has no name goes by its number on
/// its core.
struct LayerChoice {
    std::vector<std::string> patterns{};

    bool empty() const { return patterns.empty(); }
    bool matches(const std::string& name) const;
};

struct Cosimulation {
    std::string plugin{};   ///< Without this shared library the model runs alone.
    LayerChoice layers{};   ///< If none is chosen, it runs all that it has the engines for.
    bool lockstep = false;  ///< The model runs them too, and the two must agree.
    LayerChoice waveforms{};
    LayerChoice exported{};      ///< These are written as a .cfg trace, which needs no plug-in.
    std::string folder{};        ///< Without it neither waveforms/ nor trace/ is written.
    std::uint32_t latency = 32;  ///< The design's memory has it while it runs off the platform's clock.
};

/// Has the core that is built from `core` do all this. A plug-in that does not suit is refused as the core is built.
void add_cosimulation(core::CoreSpec& core, const Cosimulation& cosimulation);

}  // namespace dlavp::rtl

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
    std::string plugin{};   ///< a shared library; empty for the model alone
    LayerChoice layers{};   ///< those that run on it; empty for all that it has the engines for
    bool lockstep = false;  ///< the model runs them too, and the two must agree
    LayerChoice waveforms{};
    LayerChoice exported{};      ///< written as a .cfg trace; needs no plug-in
    std::string folder{};        ///< for waveforms/ and trace/; without one neither is written
    std::uint32_t latency = 32;  ///< of the memory that the design sees while it runs off the platform's clock
};

/// Has the core that is built from `core` do all this. A plug-in that does not suit is refused as the core is built.
void add_cosimulation(core::CoreSpec& core, const Cosimulation& cosimulation);

}  // namespace dlavp::rtl

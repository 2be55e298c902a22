#pragma once

#include "dlavp/firmware/loadable/host/program.h"

namespace dlavp::loadable {

/// Joins a task's operations into hardware layers, named for the engine that leads them and that operation's number,
/// counted from `first_operation`. Throws Malformed.
std::vector<HardwareLayer> read_layers(const AcceleratorTask& task, std::size_t first_operation);

/// The engine that a layer begins with, and the one that it ends with.
constexpr Engine first_engine(arch::Pipeline pipeline) {
    using enum Engine;
    constexpr Engine engines[] = {conv, conv, sdp, sdp, pdp, cdp, bdma, rubik};
    return engines[static_cast<std::size_t>(pipeline)];
}
constexpr Engine last_engine(arch::Pipeline pipeline) {
    using enum Engine;
    constexpr Engine engines[] = {sdp, pdp, sdp, pdp, pdp, cdp, bdma, rubik};
    return engines[static_cast<std::size_t>(pipeline)];
}

constexpr const char* name_of(Engine engine) {
    constexpr const char* names[] = {"bdma", "conv", "sdp", "pdp", "cdp", "rubik"};
    return names[static_cast<std::size_t>(engine)];
}

}  // namespace dlavp::loadable

#pragma once

#include <span>

#include "dlavp/firmware/loadable/host/program.h"

namespace dlavp::loadable {

/// A dependency record for each operation of the layers, in order. The layers begin at position `first` of their task,
/// and all before that are complete.
std::vector<wire::Dependencies> link_operations(const arch::Config& config, std::span<const HardwareLayer> layers,
                                                std::uint32_t first);

}  // namespace dlavp::loadable

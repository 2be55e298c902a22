#pragma once

#include <string>

#include "dlavp/firmware/loadable/host/program.h"

namespace dlavp::loadable {

/// A file that has been checked, and what it says.
struct Loadable {
    std::string name{};
    Bytes bytes{};
    /// Regions are in the file's order, each at a nominal address of its number times 2^32, and without their content.
    Program program{};
    /// Else NVIDIA's, which names no configuration, scales or nodes. Its tensors then have a scale of 1.
    bool ours = false;
    bool old_layout = false;  ///< of the descriptors: data cubes without an offset
};

constexpr std::size_t region_of(arch::Location at) { return at.address >> 32; }
constexpr std::uint32_t offset_of(arch::Location at) { return static_cast<std::uint32_t>(at.address); }

/// Throws InputError, placed at `name`, for anything that is not a sound loadable. NVIDIA's are read as if for
/// `assumed`.
Loadable read(Bytes bytes, const std::string& name, const arch::Config& assumed);

}  // namespace dlavp::loadable

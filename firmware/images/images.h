#pragma once

#include <cstdint>
#include <span>

// The ELF files of the firmware that is built into the program.
namespace dlavp::firmware {

/// Runs loadables.
std::span<const std::uint8_t> runner_image();
/// Grows a network.
std::span<const std::uint8_t> lifelong_image();

}  // namespace dlavp::firmware

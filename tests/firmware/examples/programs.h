#pragma once

#include "dlavp/firmware/loadable/host/read.h"

// Small programs written by hand, for nv_small.
namespace dlavp::testing {

inline constexpr arch::Size example_size{16, 16, 16};

/// Feature data of `example_size` at the start of a region.
arch::Cube example_cube(std::uint64_t region);

/// Adds a number to each element, on SDP.
loadable::HardwareLayer adding_layer(const arch::Cube& from, const arch::Cube& to, std::int32_t addend);

/// Regions 0 to 3 are input, output and two of scratch. Both tensors have a scale of 1. There are no stages yet.
loadable::Program empty_program();

/// Adds 1 to its input as many times, through the scratch regions in turn.
loadable::Program counting_program(std::uint32_t layers);

/// 3 - (x + 1), with the negation on the host.
loadable::Program negating_program();

/// x + 3 in two stages on two cores, which swap their halves of the channels at the barrier.
loadable::Program split_program();

loadable::Loadable written(const loadable::Program& program);

/// A loadable's program with its regions' content, as the writer takes it.
loadable::Program with_content(const loadable::Loadable& loadable);

}  // namespace dlavp::testing

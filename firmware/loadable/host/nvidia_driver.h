#pragma once

#include <string>

#include "dlavp/firmware/loadable/host/read.h"

// What NVIDIA's runtime and kernel driver refuse, or would program otherwise than ours do.
namespace dlavp::loadable {

inline constexpr std::uint32_t longest_nvidia_pool_stride = 8;

/// With batches, nv_full's CACC must know which lines of SDP's output start on an odd atom. Their driver, and ours
/// before version 3, give it a packed cube. This tells whether that is wrong for the layer.
bool has_unpacked_batch(const arch::Config& config, const arch::Job& job);

/// What is said of a layer that their driver cannot run, after its name; or null.
const char* obstacle_for_nvidia(const arch::Config& config, const arch::Job& job);

/// The first reason why their software cannot run one of our files, or an empty text.
std::string obstacle_for_nvidia(const Loadable& loadable);

}  // namespace dlavp::loadable

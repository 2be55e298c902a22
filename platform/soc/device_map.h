#pragma once

#include <span>

#include "dlavp/platform/soc/soc_spec.h"

// Which devices a chip has, and whether they fit into its addresses and interrupt lines.
namespace dlavp::platform {

/// Returns those that memory_map.h describes.
std::vector<DeviceSpec> standard_devices(const SocSpec& spec);

/// Names an entry of `spec.devices`. Unnamed ones of one type are told apart by their position.
std::string device_name(const SocSpec& spec, std::size_t index);

/// Checks `spec.devices`. Only a device that has been made knows the size of its registers, so each is one word long
/// unless `register_bytes` says otherwise.
std::optional<SpecProblem> find_device_problem(const SocSpec& spec, std::span<const std::uint64_t> register_bytes = {});

}  // namespace dlavp::platform

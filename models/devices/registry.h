#pragma once

#include <string>

#include "dlavp/models/devices/device.h"

namespace dlavp::devices {

/// Finds a type in a shared library, or among the built-in ones if `library` is empty. Throws InputError.
const DeviceType& find_device_type(const std::string& type, const std::string& library);

}  // namespace dlavp::devices

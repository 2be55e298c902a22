#pragma once

#include <cstdint>
#include <span>

#include "dlavp/platform/data/picture.h"

namespace dlavp::platform {

/// Turns and mirrors a picture as the EXIF orientation in its JPEG or PNG file says, so that it is what viewers show.
Picture upright(Picture stored, std::span<const std::uint8_t> file);

}  // namespace dlavp::platform

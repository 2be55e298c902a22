#pragma once

namespace dlavp::platform {

const char* dlavp_version();

}  // namespace dlavp::platform

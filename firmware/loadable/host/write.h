#pragma once

#include "dlavp/firmware/loadable/host/program.h"

namespace dlavp::loadable {

/// The program in NVIDIA's container, with our additions in blobs and tasks of their own. Throws InputError if it is
/// too large for the format, and std::logic_error if it breaks a rule of program.h.
Bytes write(const Program& program);

}  // namespace dlavp::loadable

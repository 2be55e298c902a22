#pragma once

#include "dlavp/platform/soc/soc_spec.h"
#include "dlavp/support/files.h"

namespace dlavp::platform {

enum class OwnProgram { runner, lifelong, linux_init, linux_runner };

/// Returns the ELF file of one of our programs for a host. Those of the default ISA are built in, and the others lie in
/// the SDK. Throws InputError if that lacks it.
Bytes own_firmware(OwnProgram program, cpu_host::Isa isa);

/// Returns the program that runs networks on this host.
inline Bytes runner_for(const HostSpec& host) {
    return own_firmware(host.guest ? OwnProgram::linux_runner : OwnProgram::runner, host.isa);
}

}  // namespace dlavp::platform

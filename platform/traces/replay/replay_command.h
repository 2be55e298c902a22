#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "dlavp/models/nvdla/arch/config.h"

namespace dlavp::platform {

/// Throws InputError, at `place`, if there is none.
const arch::Preset& preset_named(const std::string& name, const std::string& place);

struct ReplayArguments {
    std::string trace{};
    std::string config{};                    ///< The default preset is nv_small, or nv_full for a .txn trace.
    std::vector<std::string> assignments{};  ///< PARAMETER=VALUE, on top of the preset
    std::uint32_t latency = 32;
    std::string plugin{};  ///< RTL that runs the layers that it has the engines for
    bool lockstep = false;
    bool json = false;
    bool quiet = false;
};

/// `dlavp replay`. Returns the exit status: 0, or 1 if a check failed.
int replay_command(const ReplayArguments& arguments);

}  // namespace dlavp::platform

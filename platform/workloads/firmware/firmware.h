#pragma once

#include "dlavp/platform/workloads/workload.h"
#include "dlavp/support/files.h"

namespace dlavp::platform {

/// This is a user's own firmware, with what goes into and comes out of memory around it.
struct UserFirmware {
    struct Load {
        std::uint64_t address = 0;
        Bytes content{};
    };
    struct Dump {
        std::string file{};
        std::uint64_t address = 0;
        std::uint64_t bytes = 0;
    };

    std::string name{};
    Bytes elf{};
    std::optional<std::uint32_t> fill_seed{};  ///< With it, memory starts as pseudo-random bytes.
    std::vector<Load> loads{};
    std::vector<Dump> dumps{};
};

/// Reads the files and resolves the addresses. Throws InputError.
UserFirmware open_firmware(const Scenario& scenario);

/// Receives a chip and the firmware. Sends the console's text, even before a fault. Then sends the measurements, whose
/// one inference lies between the first pair of markers, with a FirmwareRun, and then each dump's bytes.
void simulate_firmware(Channel& channel);

}  // namespace dlavp::platform

#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "dlavp/models/cpu_host/elf_image.h"
#include "dlavp/models/cpu_host/profile.h"
#include "dlavp/platform/scenario/scenario.h"
#include "dlavp/platform/workloads/network/measurements.h"
#include "dlavp/support/files.h"

namespace dlavp::platform {

/// A user's own firmware, with the files that go into and come out of memory around it.
struct Application {
    struct Load {
        std::uint32_t address = 0;
        Bytes content{};
    };
    struct Dump {
        std::string file{};
        std::uint32_t address = 0;
        std::uint64_t bytes = 0;
    };

    cpu_host::ElfImage firmware{};
    std::vector<Load> loads{};
    std::vector<Dump> dumps{};
};

/// Reads the files and resolves the addresses. Throws InputError.
Application open_application(const Scenario& scenario);

struct NamedRegion {
    std::uint64_t count = 0;
    std::uint64_t cycles = 0;  ///< over all its passes
};

struct ApplicationOutcome {
    std::int32_t status = 0;
    /// Its one inference lies between the first pair of markers, or else is the whole run.
    Measurements measured{};
    std::map<std::string, NamedRegion> regions{};
    std::vector<cpu_host::FunctionCost> profile{};
    std::vector<std::uint32_t> dump_crcs{};
};

/// Writes the dumps and console.txt into `folder` unless that is empty, console.txt even after a fault. SystemC allows
/// one call in a process.
ApplicationOutcome run_application(const Scenario& scenario, const Application& application, const std::string& folder);

}  // namespace dlavp::platform

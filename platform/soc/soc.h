#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "dlavp/models/cpu_host/debugger.h"
#include "dlavp/models/cpu_host/elf_image.h"
#include "dlavp/models/cpu_host/profile.h"
#include "dlavp/models/devices/control_listener.h"
#include "dlavp/models/devices/device_activity.h"
#include "dlavp/models/dram/memory_timing.h"
#include "dlavp/models/nvdla/core/core_spec.h"
#include "dlavp/platform/soc/soc_spec.h"

namespace dlavp::bus {
class EventLog;
}

namespace dlavp::platform {

/// Host, cores, devices, interconnect and memories, wired up as memory_map.h says. SystemC allows one in a process, run
/// once.
class Soc {
public:
    /// Which DRAM is meant where a link gives the cores their own. Without a link they are the same.
    enum class Side { host, card };

    using LayerObserver = core::LayerObserver;

    /// Throws InputError if find_problem(spec) finds one, or a device cannot be made.
    Soc(const SocSpec& spec, devices::ControlListener& listener);
    ~Soc();

    /// The bytes of DRAM or SRAM at a bus address, to read or write in no simulated time. Throws SimulationFault if
    /// they are not all in one memory.
    std::span<std::uint8_t> memory(std::uint64_t address, std::uint64_t bytes, Side side = Side::host);
    /// Zeroes a range without making the host allocate it.
    void zero(std::uint64_t address, std::uint64_t bytes, Side side = Side::host);
    /// Fills all memories with pseudo-random bytes. What an ELF file only reserves is then left to its start-up code.
    void scramble(std::uint32_t seed);

    /// Loads the firmware, starts it with `argument` in a0, and simulates until it exits. Returns its status. Throws
    /// SimulationFault for a trap, illegal programming, a deadlock or runaway firmware. `loaded` is called
    /// just before the start, and may change the firmware's data.
    std::uint32_t run(const cpu_host::ElfImage& firmware, std::uint64_t argument,
                      const std::function<void()>& loaded = {});

    /// Meanwhile the host's own work takes no simulated time.
    void set_host_untimed(bool untimed);

    /// Tells `observer` of each layer of each core, when its results are in memory.
    void observe(const LayerObserver& observer);
    void name_layers(const core::LayerNamer& namer);

    /// Gives the host's registers, and memory as its present instruction sees it.
    cpu_host::DebugTarget& host();

    /// The present, in cycles of the NVDLA's clock.
    std::uint64_t cycle() const;
    std::uint64_t instructions() const;
    /// What the firmware has printed, up to 1 MiB.
    const std::string& console() const;
    std::vector<cpu_host::FunctionCost> profile() const;
    cpu_host::KernelTime kernel_time() const;
    /// What the cores have done.
    bus::EventLog& events();

    /// Of the cores' DRAM, whoever asked.
    dram::Statistics dram_statistics() const;
    /// Bytes that each traffic generator has moved.
    std::vector<std::uint64_t> traffic_bytes() const;
    /// Returns the size of the registers of each of `spec.devices`.
    std::vector<std::uint64_t> register_bytes() const;
    /// What each of `spec.devices` has moved.
    std::vector<devices::DeviceActivity> device_activity() const;

private:
    void load(const cpu_host::ElfImage& firmware);

    struct Parts;
    std::unique_ptr<Parts> parts_;
};

}  // namespace dlavp::platform

#include "dlavp/platform/soc/device_map.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "dlavp/firmware/abi/memory_map.h"
#include "dlavp/support/table.h"

namespace dlavp::platform {
namespace {

struct AddressRange {
    std::string owner{};
    std::uint64_t base = 0;
    std::uint64_t bytes = 0;

    std::string text() const { return fmt::format("{:#x}..{:#x}", base, base + bytes - 1); }
};

std::uint64_t standard_register_bytes(std::uint64_t base) {
    if (base == DLAVP_CLINT_BASE) return DLAVP_CLINT_SIZE;
    return base == DLAVP_PLIC_BASE ? DLAVP_PLIC_SIZE : DLAVP_DEVICE_SIZE;
}

/// The memories count at their largest, so that a device can stay where it is when they grow.
std::vector<AddressRange> standard_ranges(const SocSpec& spec) {
    std::vector<AddressRange> ranges{
        {"the cores' registers", DLAVP_CORE_BASE, std::uint64_t{spec.cores} * DLAVP_CORE_SIZE},
        {"the addresses of SRAM", DLAVP_SRAM_BASE, DLAVP_SRAM_MAX_SIZE},
        {"the addresses of DRAM", DLAVP_DRAM_BASE, DLAVP_DRAM_MAX_SIZE}};
    for (const DeviceSpec& device : standard_devices(spec)) {
        const std::uint64_t base = device.base.value_or(0);
        ranges.push_back({"the " + device.name, base, standard_register_bytes(base)});
    }
    return ranges;
}

std::optional<std::string> misplacement(const AddressRange& range, const std::vector<AddressRange>& taken) {
    constexpr const char* advice = "choose another base, such as 0x20000000";
    if (range.base % sizeof(std::uint32_t) != 0) return "the base must be a multiple of 4";
    for (const AddressRange& other : taken) {
        if (range.base - other.base >= other.bytes && other.base - range.base >= range.bytes) continue;
        return fmt::format("{} at {} overlaps {} at {}; {}", range.owner, range.text(), other.owner, other.text(),
                           advice);
    }
    if (range.base < DLAVP_SRAM_BASE) return std::nullopt;
    return fmt::format("the host cannot reach {:#x}; {}", range.base, advice);
}

}  // namespace

std::vector<DeviceSpec> standard_devices(const SocSpec& spec) {
    std::vector<DeviceSpec> list{
        {.type = "timer", .base = DLAVP_TIMER_BASE, .name = "timer"},
        {.type = "interrupt_controller", .base = DLAVP_INTERRUPT_BASE, .name = "interrupt controller"},
        {.type = "console", .base = DLAVP_CONSOLE_BASE, .name = "console"},
        {.type = "control", .base = DLAVP_CONTROL_BASE, .name = "control device"}};
    if (cpu_host::facts(spec.host.isa).supervisor) {
        list.insert(list.end(), {{.type = "clint", .base = DLAVP_CLINT_BASE, .name = "CLINT"},
                                 {.type = "plic", .base = DLAVP_PLIC_BASE, .name = "PLIC"},
                                 {.type = "uart", .base = DLAVP_UART_BASE, .irq = DLAVP_UART_LINE, .name = "UART"},
                                 {.type = "power_switch", .base = DLAVP_POWER_BASE, .name = "power switch"}});
    }
    if (!spec.link) return list;
    list.push_back(
        {.type = "link",
         .base = DLAVP_LINK_BASE,
         .irq = DLAVP_INTERRUPT_LINK_BIT,
         .parameters = {{devices::LinkSpec::bandwidth_parameter, std::to_string(spec.link->bytes_per_second)},
                        {devices::LinkSpec::latency_parameter, std::to_string(spec.link->latency)}},
         .name = "link"});
    return list;
}

std::string device_name(const SocSpec& spec, std::size_t index) {
    const DeviceSpec& device = spec.devices[index];
    if (!device.name.empty()) return device.name;
    const auto of_its_type = [&](const DeviceSpec& other) { return other.type == device.type; };
    const bool alone = std::count_if(spec.devices.begin(), spec.devices.end(), of_its_type) == 1;
    return alone ? device.type : fmt::format("{} {}", device.type, index);
}

std::optional<SpecProblem> find_device_problem(const SocSpec& spec, std::span<const std::uint64_t> register_bytes) {
    std::vector<AddressRange> taken = standard_ranges(spec);
    for (std::size_t index = 0; index < spec.devices.size(); ++index) {
        const DeviceSpec& device = spec.devices[index];
        const auto problem = [&](const char* member, const std::string& message) {
            return SpecProblem{fmt::format("platform.devices.{}{}", index, member), message};
        };
        if (device.type.empty()) return problem("", "give the device's 'type'");
        std::error_code ignored;
        if (!device.library.empty() && !std::filesystem::is_regular_file(device.library, ignored)) {
            return problem(".library", fmt::format("there is no file '{}'; build the library, or correct the path",
                                                   printable(device.library)));
        }
        if (device.irq && (*device.irq <= DLAVP_INTERRUPT_LINK_BIT || *device.irq >= DLAVP_INTERRUPT_LINES)) {
            return problem(".irq", fmt::format("give {} to {}; the lines below are for the cores and the link",
                                               DLAVP_INTERRUPT_LINK_BIT + 1, DLAVP_INTERRUPT_LINES - 1));
        }
        for (std::size_t earlier = 0; earlier < index; ++earlier) {
            const std::string other = printable(device_name(spec, earlier));
            if (device.irq && device.irq == spec.devices[earlier].irq) {
                return problem(".irq", fmt::format("'{}' has that line already; give each device its own", other));
            }
            if (device_name(spec, earlier) == device_name(spec, index)) {
                return problem(".name", fmt::format("two devices are called '{}'; rename one", other));
            }
        }
        if (!device.base) continue;
        const AddressRange range{"'" + printable(device_name(spec, index)) + "'", *device.base,
                                 index < register_bytes.size() ? register_bytes[index] : sizeof(std::uint32_t)};
        if (const auto message = misplacement(range, taken)) return problem(".base", *message);
        taken.push_back(range);
    }
    return std::nullopt;
}

}  // namespace dlavp::platform

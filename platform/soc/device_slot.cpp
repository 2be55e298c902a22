#include "dlavp/platform/soc/device_slot.h"

#include <algorithm>
#include <charconv>

#include "dlavp/models/bus/faults.h"
#include "dlavp/models/devices/registry.h"
#include "dlavp/support/error.h"
#include "dlavp/support/table.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {

DeviceSlot::DeviceSlot(DeviceSpec entry, std::string key, DeviceServices& services)
    : spec(std::move(entry)), key_(std::move(key)), services_(services) {
    recorder.activity = {spec.name, spec.type};
    const devices::DeviceType& type = devices::find_device_type(spec.type, spec.library);
    try {
        device_.reset(type.make(sc_core::sc_gen_unique_name(spec.type.c_str()), *this));
    } catch (const InputError&) {
        throw;
    } catch (const std::exception& error) {
        refuse_entry("", fmt::format("the device's constructor failed: {}", error.what()));
    }
    ports = device_->ports();
    check_entry();
}

void DeviceSlot::check_entry() const {
    if (ports.registers != nullptr && !spec.base) refuse_entry("", "the device has registers; give their 'base'");
    if (ports.registers == nullptr && spec.base) refuse_entry(".base", "the device has no registers; leave this out");
    if (ports.interrupt == nullptr && spec.irq) refuse_entry(".irq", "the device has no interrupt; leave this out");
    for (const DeviceParameter& given : spec.parameters) {
        if (std::ranges::count(known_parameters_, given.name) != 0) continue;
        refuse_entry(".parameters." + given.name,
                     "the device has no such parameter; " +
                         (known_parameters_.empty() ? "it takes none" : suggest(given.name, known_parameters_)));
    }
}

void DeviceSlot::refuse_entry(const std::string& member, const std::string& cause) const {
    throw InputError({.place = printable(key_ + member), .cause = cause, .key = key_ + member});
}

std::string DeviceSlot::text(const std::string& name, const std::string& fallback) {
    known_parameters_.push_back(name);
    const auto given = std::ranges::find(spec.parameters, name, &DeviceParameter::name);
    return given != spec.parameters.end() ? given->value : fallback;
}

std::uint64_t DeviceSlot::integer(const std::string& name, std::uint64_t fallback, std::uint64_t least,
                                  std::uint64_t most) {
    const std::string written = text(name, std::to_string(fallback));
    const bool hexadecimal = written.starts_with("0x");
    const char* end = written.data() + written.size();
    std::uint64_t value = 0;
    const auto parsed = std::from_chars(written.data() + (hexadecimal ? 2 : 0), end, value, hexadecimal ? 16 : 10);
    if (parsed.ec != std::errc{} || parsed.ptr != end || value < least || value > most) {
        refuse_entry(".parameters." + name,
                     fmt::format("it is '{}'; give a whole number from {} to {}", printable(written), least, most));
    }
    return value;
}

void DeviceSlot::print(char letter) {
    constexpr std::size_t longest_console = 1 << 20;
    constexpr std::size_t latest_bytes = 4096;
    if (services_.console.size() < longest_console) services_.console += letter;
    if (services_.latest_text.size() == 2 * latest_bytes) services_.latest_text.erase(0, latest_bytes);
    services_.latest_text += letter;
}

void DeviceSlot::fault(const std::string& why) {
    // The device's own processes are not guarded, so the fault would lose its type on its way out of the kernel.
    bus::guarded([&] { throw SimulationFault(fmt::format("device '{}': {}", spec.name, why)); });
}

}  // namespace dlavp::platform

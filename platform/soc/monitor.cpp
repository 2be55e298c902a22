#include "dlavp/platform/soc/monitor.h"

#include <fmt/core.h>

#include <sstream>

#include "dlavp/firmware/abi/memory_map.h"
#include "dlavp/models/nvdla/arch/registers.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

struct NamedRegister {
    const char* name = "";
    arch::Register reg{};
};

constexpr NamedRegister named_registers[] = {
#define DLAVP_REGISTER(unit, name, offset, copies) {#name, arch::reg::unit::name},
#define DLAVP_FIELD(unit, owner, name, high, low, encoding, reset)
#include "dlavp/models/nvdla/arch/registers.def"
};

std::string list_registers(const arch::Config& config, arch::Unit unit, std::uint32_t core,
                           cpu_host::DebugTarget& target) {
    std::string text;
    for (const NamedRegister& named : named_registers) {
        const std::uint64_t address = DLAVP_CORE_BASE + core * DLAVP_CORE_SIZE + register_address(config, named.reg);
        std::uint32_t value = 0;
        if (named.reg.unit == unit &&
            target.peek_physical(address, {reinterpret_cast<std::uint8_t*>(&value), sizeof value})) {
            text += fmt::format("{:#010x}  {:<32}{:#010x}\n", address, named.name, value);
        }
    }
    return text;
}

}  // namespace

std::string run_monitor_command(const SocSpec& spec, const std::string& command, cpu_host::DebugTarget& target) {
    std::string verb;
    std::string name;
    std::uint32_t core = 0;
    std::istringstream(command) >> verb >> name >> core;
    std::vector<std::string> names;
    for (const arch::UnitInfo& unit : arch::units) {
        if (!arch::has_unit(spec.config, unit.unit)) continue;
        names.push_back(lower_case(unit.name));
        if (verb == "nvdla" && lower_case(name) == names.back() && core < spec.cores) {
            return list_registers(spec.config, unit.unit, core, target);
        }
    }
    return fmt::format("usage: monitor nvdla UNIT [CORE]\n  UNIT: {}\n  CORE: 0 to {}\n", join(names, ", "),
                       spec.cores - 1);
}

}  // namespace dlavp::platform

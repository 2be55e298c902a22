#include "dlavp/models/nvdla/core/programming.h"

#include <fmt/core.h>

#include "dlavp/models/nvdla/arch/register_table.h"

namespace dlavp::core {

std::string register_name(arch::Register reg) {
    const arch::RegisterInfo* info = arch::find_register(reg);
    return fmt::format("{}.{}", arch::unit_name(reg.unit), info ? info->name : fmt::format("{:#x}", reg.offset));
}

std::string Programming::describe(arch::Field field) const {
    const arch::Unit unit = field.reg.unit;
    if (!has(unit)) return fmt::format("{} is not enabled", arch::unit_name(unit));
    std::string text = fmt::format("{} = {:#x}", register_name(field.reg), word(field.reg));
    if (arch::has_groups(unit)) text += fmt::format(" in group {}", group(unit));
    if (field.encoding == arch::Encoding::address) return text;
    return text + fmt::format(" ({}: {})", arch::field_name(field), get<std::int32_t>(field));
}

}  // namespace dlavp::core

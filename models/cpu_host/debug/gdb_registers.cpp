#include "dlavp/models/cpu_host/debug/gdb_registers.h"

#include <fmt/core.h>

#include <map>
#include <string_view>
#include <utility>

#include "dlavp/models/cpu_host/debugger.h"
#include "dlavp/models/cpu_host/hart/csr.h"

namespace dlavp::cpu_host {
namespace {

std::vector<GdbRegister> list_gdb_registers(const IsaFacts& isa) {
    constexpr unsigned pc = DebugTarget::pc_register;
    std::vector<GdbRegister> list;
    const auto add_csrs = [&](const char* feature, std::initializer_list<std::pair<const char*, unsigned>> csrs) {
        for (const auto& [name, number] : csrs) list.push_back({feature, name, isa.register_bytes, true, number});
    };
    for (unsigned x = 0; x < pc; ++x) list.push_back({"cpu", fmt::format("x{}", x), isa.register_bytes, false, x});
    list.push_back({"cpu", "pc", isa.register_bytes, false, pc, "code_ptr"});
    if (isa.float_bytes != 0) {
        const char* type = isa.float_bytes == 4 ? "ieee_single" : "ieee_double";
        for (unsigned f = 0; f < 32; ++f)
            list.push_back({"fpu", fmt::format("f{}", f), isa.float_bytes, false, pc + 1 + f, type});
        add_csrs("fpu", {{"fflags", csr::fflags}, {"frm", csr::frm}, {"fcsr", csr::fcsr}});
    }
    add_csrs("csr", {{"mstatus", csr::mstatus},
                     {"mie", csr::mie},
                     {"mip", csr::mip},
                     {"mtvec", csr::mtvec},
                     {"mepc", csr::mepc},
                     {"mcause", csr::mcause},
                     {"mtval", csr::mtval},
                     {"mscratch", csr::mscratch}});
    if (!isa.supervisor) return list;
    add_csrs("csr", {{"medeleg", csr::medeleg},
                     {"mideleg", csr::mideleg},
                     {"sstatus", csr::sstatus},
                     {"sie", csr::sie},
                     {"sip", csr::sip},
                     {"stvec", csr::stvec},
                     {"sepc", csr::sepc},
                     {"scause", csr::scause},
                     {"stval", csr::stval},
                     {"sscratch", csr::sscratch},
                     {"satp", csr::satp}});
    return list;
}

}  // namespace

const std::vector<GdbRegister>& gdb_registers(Isa isa) {
    static std::map<Isa, std::vector<GdbRegister>> lists;
    std::vector<GdbRegister>& list = lists[isa];
    if (list.empty()) list = list_gdb_registers(facts(isa));
    return list;
}

std::string target_description(Isa isa) {
    std::string xml =
        fmt::format(R"(<?xml version="1.0"?><target version="1.0"><architecture>riscv:rv{}</architecture>)",
                    8 * facts(isa).register_bytes);
    std::string_view feature;
    for (const GdbRegister& known : gdb_registers(isa)) {
        if (feature != known.feature) {
            xml += fmt::format(R"({}<feature name="org.gnu.gdb.riscv.{}">)", feature.empty() ? "" : "</feature>",
                               known.feature);
        }
        feature = known.feature;
        xml += fmt::format(R"(<reg name="{}" bitsize="{}" type="{}"/>)", known.name, 8 * known.bytes, known.type);
    }
    return xml + "</feature></target>";
}

}  // namespace dlavp::cpu_host

#pragma once

#include <string>
#include <vector>

#include "dlavp/models/cpu_host/isa.h"

namespace dlavp::cpu_host {

struct GdbRegister {
    const char* feature = "";  ///< GDB groups the registers by this.
    std::string name{};
    unsigned bytes = 0;
    bool is_csr = false;
    unsigned number = 0;  ///< DebugTarget knows it by this.
    const char* type = "int";
};

/// GDB numbers them in this order.
const std::vector<GdbRegister>& gdb_registers(Isa isa);

/// Returns GDB's target.xml.
std::string target_description(Isa isa);

}  // namespace dlavp::cpu_host

#pragma once

#include "dlavp/platform/soc/soc_spec.h"

namespace dlavp::platform {

/// This is a change of keys that makes one resource twice as good.
struct WhatIf {
    std::string resource{};  ///< There may be several ways to improve one.
    std::string subject{};   ///< It begins a sentence, as "Twice the CBUF".
    std::vector<std::pair<std::string, std::string>> keys{};
    bool widens_ports = false;
};

/// Some may be impossible to build. Those that would change nothing are left out.
std::vector<WhatIf> what_ifs(const SocSpec& soc);

}  // namespace dlavp::platform

#pragma once

#include <string>
#include <vector>

#include "dlavp/platform/soc/soc_spec.h"

namespace dlavp::platform {

/// A platform in which one resource is twice as good.
struct Relief {
    std::string resource{};  ///< There may be several ways to relieve one.
    std::string change{};    ///< The subject of a sentence, as "Twice the CBUF".
    SocSpec system{};
};

/// Some may be impossible to build; those that would change nothing are left out.
std::vector<Relief> reliefs_of(const SocSpec& system);

}  // namespace dlavp::platform

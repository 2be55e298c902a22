#pragma once

#include <string>
#include <vector>

#include "dlavp/platform/result/result.h"

namespace dlavp::platform {

/// How far gated fields may move from the baseline. Without an entry a field must not move at all.
class Tolerances {
public:
    /// Each is "FIELD=2%" (either way), "FIELD=+2%" (no further up, down freely), "FIELD=-0.01" (the reverse),
    /// "FIELD=-5%,+1%" or "FIELD=any". A field may be a whole section, and later entries win. Throws InputError.
    explicit Tolerances(const std::vector<std::string>& texts);

    bool allows(const std::string& field, const Json& before, const Json& after) const;

private:
    struct Limit {
        double amount = 0;
        bool relative = false;
    };
    struct Entry {
        std::string field{};
        Limit down{};
        Limit up{};
        bool any = false;
    };

    std::vector<Entry> entries_;
};

}  // namespace dlavp::platform

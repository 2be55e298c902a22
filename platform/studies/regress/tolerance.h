#pragma once

#include "dlavp/platform/studies/regress/snapshot.h"

namespace dlavp::platform {

/// These say how far fields may move from the baseline. Without an entry, a gated field must not move at all.
class Tolerances {
public:
    /// Each is "FIELD=2%" (either way), "FIELD=+2%" (no further up, down freely), "FIELD=-0.01" (the reverse),
    /// "FIELD=-5%,+1%" or "FIELD=any". A field may be a whole section, and later entries win. Throws InputError.
    explicit Tolerances(const std::vector<std::string>& texts);

    /// Tells whether an entry asks for this field to be gated too. A section that has a gated field asks for no other.
    bool requests(const std::string& field) const;
    /// Returns the names that ask for fields, but match none of `fields`.
    std::vector<std::string> unmatched(const Values& fields) const;

    bool allow_any_time() const;
    bool allows(const std::string& field, const Values& before, const Values& after) const;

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
        bool requests = false;

        bool covers(const std::string& name) const;
        bool allows(const Json& before, const Json& after) const;
    };

    const Entry* entry_for(const std::string& field) const;

    std::vector<Entry> entries_;
};

}  // namespace dlavp::platform

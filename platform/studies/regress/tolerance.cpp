#include "dlavp/platform/studies/regress/tolerance.h"

#include <algorithm>
#include <cmath>

#include "dlavp/support/error.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {

Tolerances::Tolerances(const std::vector<std::string>& texts) {
    const std::vector<std::string> fields{"cycles",        "cycles.total",    "accuracy",
                                          "accuracy.top1", "accuracy.cosine", "outputs"};
    for (const std::string& text : texts) {
        const std::string place = "--tolerance " + text;
        const std::vector<std::string> sides = split(text, '=');
        const std::string field(trim(sides.front()));
        const auto refuse_form = [&] {
            refuse(place, "write it like cycles=2%, cycles=+2%, accuracy.top1=-0.005 or outputs=any");
        };
        if (sides.size() != 2) refuse_form();
        if (std::ranges::find(fields, field) == fields.end())
            refuse(place, "'{}' is not gated; {}", field, suggest(field, fields));
        Entry& entry = entries_.emplace_back(Entry{field, {INFINITY}, {INFINITY}, trim(sides[1]) == "any"});
        if (entry.any) continue;
        if (field == "outputs") refuse(place, "a checksum is equal or not; write outputs=any to ignore it");
        const std::vector<std::string> parts = split(sides[1], ',');
        for (const std::string& part : parts) {
            std::string_view amount = trim(part);
            const char sign = amount.starts_with('+') || amount.starts_with('-') ? amount.front() : ' ';
            const bool relative = amount.ends_with('%');
            amount = trim(amount.substr(sign != ' ', amount.size() - (sign != ' ') - relative));
            const Limit limit{parse_number(amount).value_or(-1) / (relative ? 100 : 1), relative};
            if (limit.amount < 0 || (sign == ' ' && parts.size() > 1)) refuse_form();
            if (sign != '+') entry.down = limit;
            if (sign != '-') entry.up = limit;
        }
    }
}

bool Tolerances::allows(const std::string& field, const Json& before, const Json& after) const {
    if (before == after) return true;
    const auto entry = std::find_if(entries_.rbegin(), entries_.rend(), [&](const Entry& candidate) {
        return ("." + field + ".").find("." + candidate.field + ".") != std::string::npos;
    });
    if (entry == entries_.rend() || before.is_null() || after.is_null()) return false;
    if (entry->any || !before.is_number() || !after.is_number()) return entry->any;
    // A top-1 that falls by exactly its tolerance must not fail on the last bit of a subtraction.
    constexpr double rounding = 1e-12;
    const double change = after.get<double>() - before.get<double>();
    const Limit& limit = change > 0 ? entry->up : entry->down;
    return std::abs(change) <= limit.amount * (limit.relative ? std::abs(before.get<double>()) : 1) + rounding;
}

}  // namespace dlavp::platform

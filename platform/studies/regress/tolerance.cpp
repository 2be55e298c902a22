#include "dlavp/platform/studies/regress/tolerance.h"

#include <algorithm>
#include <cmath>

#include "dlavp/platform/scenario/scenario.h"
#include "dlavp/support/error.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

constexpr std::string_view time_field = "frames.latency_ms";
constexpr std::array gated_names{"cycles",        "cycles.total",    time_field.data(), "accuracy",
                                 "accuracy.top1", "accuracy.cosine", "outputs"};

void check_tolerated_field(const std::string& place, const std::string& field) {
    if (is_under(field, "layers")) refuse(place, "single layers cannot be gated; use 'expect' in the scenario");
    if (is_field_name(field)) return;
    std::vector<std::string> names{"outputs"};
    for (const FieldDescription& known : field_descriptions()) names.push_back(known.name);
    refuse(place, "no result has the field '{}'; {}", field,
           closest(field, names) ? suggest(field, names) : "'dlavp fields' lists them");
}

}  // namespace

Tolerances::Tolerances(const std::vector<std::string>& texts) {
    for (const std::string& text : texts) {
        const std::string place = "--tolerance " + text;
        const std::vector<std::string> sides = split(text, '=');
        const std::string field(trim(sides.front()));
        const auto refuse_form = [&] {
            refuse(place, "write it like cycles=2%, cycles=+2%, accuracy.top1=-0.005 or outputs=any");
        };
        if (sides.size() != 2) refuse_form();
        const bool gated = std::find(gated_names.begin(), gated_names.end(), field) != gated_names.end();
        if (!gated) check_tolerated_field(place, field);

        Entry& entry = entries_.emplace_back(Entry{field, {INFINITY}, {INFINITY}, trim(sides[1]) == "any"});
        if (entry.any) continue;
        entry.requests = !gated;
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

/// An entry for the first workload's field serves the other workloads too.
bool Tolerances::Entry::covers(const std::string& name) const {
    const std::size_t own = is_under(name, "workloads") ? name.find('.', name.find('.') + 1) + 1 : 0;
    return is_under(name, field) || is_under(std::string_view(name).substr(own), field);
}

bool Tolerances::Entry::allows(const Json& before, const Json& after) const {
    if (any || !before.is_number() || !after.is_number()) return any;
    // A top-1 that falls by exactly its tolerance must not fail on the last bit of a subtraction.
    const double base = std::abs(before.get<double>());
    const double change = after.get<double>() - before.get<double>();
    const Limit& limit = change > 0 ? up : down;
    return std::abs(change) <= limit.amount * (limit.relative && std::isfinite(limit.amount) ? base : 1) + 1e-12 * base;
}

const Tolerances::Entry* Tolerances::entry_for(const std::string& field) const {
    const auto entry =
        std::find_if(entries_.rbegin(), entries_.rend(), [&](const Entry& one) { return one.covers(field); });
    return entry == entries_.rend() ? nullptr : &*entry;
}

bool Tolerances::allow_any_time() const {
    const Entry* own = entry_for(std::string(time_field));
    const Entry* entry = own != nullptr ? own : entry_for("cycles.total");
    return entry != nullptr && entry->any;
}

bool Tolerances::requests(const std::string& field) const {
    return std::ranges::any_of(entries_, [&](const Entry& entry) { return entry.requests && entry.covers(field); });
}

std::vector<std::string> Tolerances::unmatched(const Values& fields) const {
    std::vector<std::string> names;
    for (const Entry& entry : entries_) {
        if (entry.requests &&
            std::ranges::none_of(fields, [&](const auto& field) { return entry.covers(field.first); }))
            names.push_back(entry.field);
    }
    return names;
}

bool Tolerances::allows(const std::string& field, const Values& before, const Values& after) const {
    const Json old_value = value_at(before, field);
    const Json new_value = value_at(after, field);
    if (old_value.is_null() || new_value.is_null()) return old_value == new_value;
    if (const Entry* entry = entry_for(field)) return old_value == new_value || entry->allows(old_value, new_value);

    // Without an entry of its own, the time has the tolerance of the cycles, counted at the baseline's clock.
    const std::string cycles =
        field.ends_with(time_field) ? field.substr(0, field.size() - time_field.size()) + "cycles.total" : "";
    const Entry* entry = entry_for(cycles);
    const Json old_cycles = value_at(before, cycles);
    if (entry == nullptr || !old_cycles.is_number() || !old_value.is_number() || !new_value.is_number())
        return old_value == new_value;
    return entry->allows(old_cycles, old_cycles.get<double>() * new_value.get<double>() / old_value.get<double>());
}

}  // namespace dlavp::platform

#include "dlavp/platform/scenario/keys.h"

#include <fmt/core.h>

#include <algorithm>

#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

using Parts = std::vector<std::string>;

constexpr std::size_t longest_list = 64;

bool is_index(const std::string& part) {
    return !part.empty() && part.size() <= 2 && part.find_first_not_of("0123456789") == std::string::npos &&
           std::stoul(part) < longest_list;
}

Parts pattern_parts(const Key& key, const Parts& written) {
    Parts parts = split(key.pattern, '.');
    if (parts.front() == "workload" && written.front() == "workloads") {
        parts.front() = "#";
        parts.insert(parts.begin(), "workloads");
    }
    return parts;
}

std::size_t shared_parts(const Parts& pattern, const Parts& written) {
    std::size_t count = 0;
    for (; count < pattern.size() && count < written.size(); ++count) {
        if (pattern[count] == "*") return written.size();
        if (pattern[count] == "#" ? !is_index(written[count]) : pattern[count] != written[count]) break;
    }
    return count;
}

Parts leading(const Parts& parts, std::size_t count) { return {parts.begin(), parts.begin() + count}; }

/// Returns the names that may follow the first `depth` parts.
Parts names_after(const Parts& written, std::size_t depth) {
    Parts names = depth == 0 ? Parts{"extends", "workloads"} : Parts{};
    for (const Key& key : scenario_keys()) {
        const Parts pattern = pattern_parts(key, written);
        if (pattern.size() <= depth || shared_parts(pattern, written) < depth) continue;
        if (std::ranges::find(names, pattern[depth]) == names.end()) names.push_back(pattern[depth]);
    }
    return names;
}

/// A name that is right but in the wrong section is most often a slip in the indentation.
std::string advice_for(const std::string& name, const Parts& siblings) {
    if (siblings.empty()) return "the key before it takes a value, not more keys";
    if (siblings == Parts{"#"})
        return fmt::format("this is a list of up to {} entries: begin each with '- '", longest_list);
    std::string spelling = suggest(name, siblings);
    if (closest(name, siblings)) return spelling;
    Parts homes;
    for (const Key& key : scenario_keys()) {
        const std::size_t at = (key.pattern + ".").find("." + name + ".");
        const std::string home = at == std::string::npos ? "" : "'" + key.pattern.substr(0, at) + "'";
        if (!home.empty() && std::ranges::find(homes, home) == homes.end()) homes.push_back(home);
    }
    return homes.empty() ? spelling : fmt::format("it belongs in {}; check the indentation", join(homes, " or "));
}

[[noreturn]] void refuse_unknown(const Setting& setting, const Parts& written, std::size_t depth) {
    const Parts siblings = names_after(written, depth);
    if (depth == written.size()) {
        setting.refuse(siblings == Parts{"#"}   ? "this is a list of maps: begin each entry with '- '"
                       : siblings == Parts{"*"} ? "this is a section: write 'name: value' under it"
                                                : "this is a section, with the keys " + join(siblings, ", "));
    }
    const std::string section = depth == 0 ? "" : fmt::format(" in '{}'", join(leading(written, depth), "."));
    setting.key_places.at(depth).refuse(fmt::format("unknown key '{}'{}", written[depth], section),
                                        advice_for(written[depth], siblings), setting.key);
}

Entry entry_for(const Setting& setting, const Parts& pattern, const Parts& written) {
    Entry entry{setting};
    for (std::size_t i = 0; i < pattern.size(); ++i) {
        if (pattern[i] == "#") entry.index = std::stoul(written[i]);
        if (pattern[i] == "*") entry.name = join({written.begin() + i, written.end()}, ".");
    }
    return entry;
}

}  // namespace

const std::vector<Key>& scenario_keys() {
    static const std::vector<Key> table = [] {
        std::vector<Key> keys;
        add_platform_keys(keys);
        add_workload_keys(keys);
        add_application_keys(keys);
        add_study_keys(keys);
        return keys;
    }();
    return table;
}

KeyMatch match_key(const Setting& setting) {
    const Parts written = split(setting.key, '.');
    std::size_t depth = 0;
    for (const Key& key : scenario_keys()) {
        const Parts pattern = pattern_parts(key, written);
        const std::size_t shared = shared_parts(pattern, written);
        depth = std::max(depth, shared);
        const bool whole = pattern.back() == "*" ? shared >= pattern.size() : shared == pattern.size();
        if (whole && shared == written.size()) return {&key, entry_for(setting, pattern, written)};
    }
    const bool empty = setting.value.kind != Node::Kind::scalar && setting.value.items.empty();
    if (depth == written.size() && empty) return {};
    refuse_unknown(setting, written, depth);
}

}  // namespace dlavp::platform

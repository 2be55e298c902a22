#pragma once

#include <functional>
#include <string>
#include <vector>

#include "dlavp/platform/scenario/scenario.h"

namespace dlavp::platform {

/// This is a setting, with what the wildcards of its key's pattern stood for.
struct Entry : Setting {
    std::size_t index = 0;
    std::string name{};

    std::uint32_t word(std::uint32_t least, std::uint32_t most) const {
        return static_cast<std::uint32_t>(integer(least, most));
    }
};

/// This says what a value looks like, for the manual and for editors.
struct Form {
    enum class Kind { text, flag, integer, quantity, list, choice };

    Kind kind = Kind::text;
    std::vector<std::string> choices{};
};

namespace form {
inline const Form text{Form::Kind::text};
inline const Form flag{Form::Kind::flag};
inline const Form integer{Form::Kind::integer};
inline const Form quantity{Form::Kind::quantity};  ///< This is a number, perhaps with a unit.
inline const Form list{Form::Kind::list};          ///< This is one value or several.
inline Form choice(std::vector<std::string> names) { return {Form::Kind::choice, std::move(names)}; }
}  // namespace form

/// The table of keys drives reading, suggestions, `dlavp keys` and the JSON Schema.
struct Key {
    enum class Use { run, check, sweep };

    /// The name is dotted. "#" stands for a list's index, and a last "*" for any name. "workload" also stands for
    /// "workloads.#".
    std::string pattern{};
    Form form{};
    std::string meaning{};
    std::function<void(Scenario&, const Entry&)> apply{};
    Use use = Use::run;
};

/// They are in the order in which they are applied, so that a preset comes before the keys that override it.
const std::vector<Key>& scenario_keys();

void add_platform_keys(std::vector<Key>& keys);
void add_workload_keys(std::vector<Key>& keys);
void add_application_keys(std::vector<Key>& keys);
void add_study_keys(std::vector<Key>& keys);

struct KeyMatch {
    const Key* key = nullptr;  ///< This is null for a section that was left empty.
    Entry entry{};
};

/// Throws InputError, with a suggestion, if the setting's key is none of the table's.
KeyMatch match_key(const Setting& setting);

}  // namespace dlavp::platform

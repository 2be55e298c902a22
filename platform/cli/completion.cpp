#include "dlavp/platform/cli/completion.h"

#include <fmt/core.h>

#include <CLI/App.hpp>

#include "dlavp/platform/scenario/keys.h"

namespace dlavp::platform {

std::string completion_script(const CLI::App& program) {
    std::string commands;
    std::string cases;
    for (const CLI::App* command : program.get_subcommands({})) {
        std::string options;
        for (const CLI::Option* option : command->get_options()) {
            for (const std::string& name : option->get_lnames()) options += " --" + name;
        }
        commands += " " + command->get_name();
        cases += fmt::format("        {}) words='{}' ;;\n", command->get_name(), options);
    }
    std::string presets;
    for (const arch::Preset& preset : arch::presets) presets += fmt::format(" {}", preset.name);
    std::string keys;
    for (const Key& key : scenario_keys()) {
        if (key.pattern.find_first_of("#*") == std::string::npos) keys += " " + key.pattern + "=";
    }
    return fmt::format(R"(_dlavp() {{
    local word=${{COMP_WORDS[COMP_CWORD]}} before=${{COMP_WORDS[COMP_CWORD - 1]}} words=
    if ((COMP_CWORD == 1)); then
        words='{} --help --version'
    elif [[ $before == --config ]]; then
        words='{}'
    elif [[ $before == --set ]]; then
        words='{}'
        compopt -o nospace 2>/dev/null
    elif [[ $word == -* ]]; then
        case ${{COMP_WORDS[1]}} in
{}        esac
    fi
    COMPREPLY=($(compgen -W "$words" -- "$word"))
}}
complete -o default -F _dlavp dlavp
)",
                       commands, presets, keys, cases);
}

}  // namespace dlavp::platform

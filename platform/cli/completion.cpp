#include "dlavp/platform/cli/completion.h"

#include <fmt/core.h>

#include <CLI/App.hpp>

#include "dlavp/platform/scenario/keys.h"

namespace dlavp::platform {
namespace {

std::string preset_words() {
    std::string words;
    for (const arch::Preset& preset : arch::presets) words += fmt::format(" {}", preset.name);
    return words;
}

std::string key_words() {
    std::string words;
    for (const Key& key : scenario_keys()) {
        if (key.pattern.find_first_of("#*") == std::string::npos) words += fmt::format(" {}=", key.pattern);
    }
    return words;
}

/// Returns those that the help shows, each after `prefix`.
std::string option_words(const CLI::App& command, const char* prefix) {
    std::string words;
    for (const CLI::Option* option : command.get_options()) {
        if (option->get_group().empty()) continue;
        for (const std::string& name : option->get_lnames()) words += fmt::format(" {}{}", prefix, name);
    }
    return words;
}

std::string fish_script(const CLI::App& program) {
    std::string script = "complete -c dlavp -n __fish_use_subcommand -f -l help -l version\n";
    for (const CLI::App* command : program.get_subcommands({})) {
        script += fmt::format(
            "complete -c dlavp -n __fish_use_subcommand -f -a {0} -d \"{1}\"\n"
            "complete -c dlavp -n '__fish_seen_subcommand_from {0}'{2}\n",
            command->get_name(), command->get_description(), option_words(*command, "-l "));
    }
    return script + fmt::format(
                        "complete -c dlavp -n '__fish_prev_arg_in --config' -f -a '{}'\n"
                        "complete -c dlavp -n '__fish_prev_arg_in --set' -f -a '{}'\n",
                        preset_words(), key_words());
}

std::string bash_script(const CLI::App& program) {
    std::string commands;
    std::string cases;
    for (const CLI::App* command : program.get_subcommands({})) {
        commands += " " + command->get_name();
        cases += fmt::format("        {}) words='{}' ;;\n", command->get_name(), option_words(*command, "--"));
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
                       commands, preset_words(), key_words(), cases);
}

}  // namespace

std::string completion_script(const CLI::App& program, const std::string& shell) {
    if (shell == "fish") return fish_script(program);
    return (shell == "zsh" ? "autoload -U bashcompinit && bashcompinit\n" : "") + bash_script(program);
}

}  // namespace dlavp::platform

#pragma once

#include <string>

namespace CLI {
class App;
}

namespace dlavp::platform {

/// Returns a script for "bash", "zsh" or "fish" that completes commands, options, presets and scenario keys.
std::string completion_script(const CLI::App& program, const std::string& shell);

}  // namespace dlavp::platform

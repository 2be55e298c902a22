#pragma once

#include <string>

namespace CLI {
class App;
}

namespace dlavp::platform {

/// A script for bash, and for zsh after `bashcompinit`, that completes commands, options, presets and scenario keys.
std::string completion_script(const CLI::App& program);

}  // namespace dlavp::platform

#include <fmt/core.h>

#include "dlavp/platform/analysis/estimates.h"
#include "dlavp/platform/result/result.h"
#include "dlavp/platform/scenario/keys.h"
#include "dlavp/platform/studies/commands.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {

int keys_command(const ListArguments& arguments) {
    std::string text = "Defaults are in brackets. # is a place in a list, and * any name.\n\n";
    Json keys = Json::array();
    for (const Key& key : scenario_keys()) {
        const std::string choices = key.form.choices.empty() ? "" : join(key.form.choices, " | ") + ": ";
        text += fmt::format("{:<36} {}{}\n", key.pattern, choices, key.meaning);
        keys.push_back({{"key", key.pattern}, {"choices", key.form.choices}, {"meaning", key.meaning}});
    }
    fmt::print("{}", arguments.json ? json_text({{"version", result_version}, {"keys", keys}}) : text);
    return 0;
}

int technology_command(const ListArguments& arguments) {
    // JSON is YAML too, so either form serves as platform.technology.
    Json figures;
#define DLAVP_FIGURE(name, value, meaning) figures[#name] = value;
#include "dlavp/platform/analysis/technology.def"
#undef DLAVP_FIGURE
    fmt::print("{}", arguments.json ? json_text(figures) : technology_text());
    return 0;
}

}  // namespace dlavp::platform

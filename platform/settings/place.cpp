#include "dlavp/platform/settings/place.h"

#include <algorithm>

#include "dlavp/support/error.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {

std::string Place::name() const {
    return source->is_file ? fmt::format("{}:{}:{}", source->name, line + 1, column + 1) : source->name;
}

void Place::refuse(const std::string& message, const std::string& advice) const {
    constexpr std::size_t longest_shown = 200;
    const std::vector<std::string> lines = split(source->text, '\n');
    if (!source->is_file || line >= lines.size() || lines[line].size() > longest_shown) {
        dlavp::refuse(name(), "{}; {}", message, advice);
    }
    const std::string& text = lines[line];
    const std::size_t start = std::min(column, text.size());
    const std::size_t length = std::min(text.find_first_of(" :,}]", start + 1), text.size()) - start;
    dlavp::refuse(name(), "{}\n{:5} | {}\n      | {:{}}{:~<{}} {}", message, line + 1, text, "", start, "^", length,
                  advice);
}

}  // namespace dlavp::platform

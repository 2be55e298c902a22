#include "dlavp/platform/scenario/settings/place.h"

#include <algorithm>

#include "dlavp/support/error.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {

std::string Place::name() const {
    return source->is_file ? fmt::format("{}:{}:{}", source->name, line + 1, column + 1) : source->name;
}

void Place::refuse(const std::string& message, const std::string& advice, const std::string& key) const {
    constexpr std::size_t longest_shown = 200;
    Diagnostic diagnostic{name(), message, advice, key};
    const std::vector<std::string> lines = split(source->text, '\n');
    if (source->is_file && line < lines.size() && lines[line].size() <= longest_shown) {
        const std::string& text = lines[line];
        const std::size_t start = std::min(column, text.size());
        const std::size_t length = std::min(text.find_first_of(" :,}]", start + 1), text.size()) - start;
        diagnostic.excerpt = fmt::format("{:5} | {}\n      | {:{}}{:~<{}}", line + 1, text, "", start, "^", length);
    }
    throw InputError(diagnostic);
}

}  // namespace dlavp::platform

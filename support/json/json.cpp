#include "dlavp/support/json/json.h"

#include "dlavp/support/error.h"
#include "dlavp/support/files.h"
#include "dlavp/support/text.h"

namespace dlavp {

Json parse_json(std::string_view text) { return Json::parse(text.data(), text.data() + text.size(), nullptr, false); }

Json read_versioned(const std::string& path, const std::string& kind, int newest) {
    constexpr int deepest = 64;
    const auto limit_depth = [&](int depth, Json::parse_event_t, const Json&) {
        if (depth > deepest) refuse(path, "this {} is nested more than {} deep", kind, deepest);
        return true;
    };
    const std::string text = read_text(path);
    Json document;
    try {
        document = Json::parse(text.data(), text.data() + text.size(), limit_depth);
    } catch (const Json::exception& error) {
        const std::string_view cause = error.what();
        refuse(path, "this {} is damaged ({:.200}); restore it or make it again", kind,
               cause.substr(cause.find(' ') + 1));
    }
    const double version =
        document.contains("version") && document["version"].is_number() ? document["version"].get<double>() : 0;
    if (version < 1) refuse(path, "this is no {} of dlavp's: it has no version", kind);
    if (version > newest) refuse(path, "this {} has version {}, which needs a newer dlavp", kind, version);
    return document;
}

std::string json_text(const Json& value) { return value.dump(1, ' ', false, Json::error_handler_t::replace) + "\n"; }

std::string json_line(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

std::string exact_text(const Json& value) { return value.is_string() ? value.get<std::string>() : json_line(value); }

std::string readable_text(const Json& value) {
    if (value.is_number()) return readable_number(value.get<double>());
    return value.is_null() ? "" : exact_text(value);
}

}  // namespace dlavp

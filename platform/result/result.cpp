#include "dlavp/platform/result/result.h"

#include <cmath>
#include <filesystem>

#include "dlavp/platform/result/version.h"
#include "dlavp/support/error.h"
#include "dlavp/support/files.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

void collect_fields(const Json& value, const std::string& name, Fields& fields) {
    if (value.is_primitive()) {
        if (!value.is_null()) fields.emplace_back(name, value);
        return;
    }
    if (name == "scenario" || (value.is_array() && name != "workloads" && name != "traffic")) return;
    for (const auto& item : value.items()) {
        collect_fields(item.value(), name.empty() ? item.key() : name + "." + item.key(), fields);
    }
}

}  // namespace

const char* dlavp_version() { return DLAVP_VERSION; }

void move_members(Json& target, Json source) {
    for (auto& [key, value] : source.get_ref<Json::object_t&>()) target[key] = std::move(value);
}

std::string json_text(const Json& value) { return value.dump(1, ' ', false, Json::error_handler_t::replace) + "\n"; }

Json read_versioned(const std::string& path, const std::string& kind, int newest) {
    constexpr int deepest = 64;
    const auto limit_depth = [&](int depth, Json::parse_event_t, const Json&) {
        if (depth > deepest) refuse(path, "this {} is nested more than {} deep", kind, deepest);
        return true;
    };
    Json document;
    try {
        document = Json::parse(read_text(path), limit_depth);
    } catch (const Json::exception& error) {
        const std::string_view cause = error.what();
        refuse(path, "this {} is damaged ({:.200}); restore it or make it again", kind,
               cause.substr(cause.find(' ') + 1));
    }
    const double version = number_at(document, "version");
    if (version < 1) refuse(path, "this is no {} of dlavp's: it has no version", kind);
    if (version > newest) refuse(path, "this {} has version {}, which needs a newer dlavp", kind, version);
    return document;
}

Json read_result(const std::string& path) {
    std::error_code ignored;  // reading the file reports it
    const std::string file = std::filesystem::is_directory(path, ignored) ? path + "/result.json" : path;
    Json result = read_versioned(file, "result", result_version);
    if (!result.contains("mode")) refuse(file, "this is no result; give a result.json that 'dlavp run' wrote");
    return result;
}

const Json* find_field(const Json& result, const std::string& name) {
    if (const auto member = result.find(name); member != result.end()) return member->is_null() ? nullptr : &*member;
    const Json* value = &result;
    for (const std::string& part : split(name, '.')) {
        const double index = parse_number(part).value_or(-1);
        if (value->is_object() && value->contains(part)) {
            value = &(*value)[part];
        } else if (value->is_array() && index >= 0 && index < static_cast<double>(value->size())) {
            value = &(*value)[static_cast<std::size_t>(index)];
        } else {
            return nullptr;
        }
    }
    return value->is_null() ? nullptr : value;
}

double number_at(const Json& result, const std::string& name, double otherwise) {
    const Json* value = find_field(result, name);
    return value != nullptr && value->is_number() ? value->get<double>() : otherwise;
}

Fields scalar_fields(const Json& result) {
    Fields fields;
    collect_fields(result, "", fields);
    return fields;
}

std::string exact_text(const Json& value) {
    if (value.is_number_unsigned()) return std::to_string(value.get<std::uint64_t>());  // far quicker than `dump`
    return value.is_string() ? value.get<std::string>() : value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string readable_text(const Json& value) {
    if (!value.is_number()) return value.is_null() ? "" : exact_text(value);
    const auto number = value.get<double>();
    const bool whole = std::abs(number) >= 1e4 || number == std::floor(number);
    if (!whole || std::abs(number) > 1e18) return fmt::format("{:.5g}", number);
    return (number < 0 ? "-" : "") + with_commas(std::llround(std::abs(number)));
}

}  // namespace dlavp::platform

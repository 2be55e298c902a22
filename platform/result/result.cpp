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

}  // namespace dlavp::platform

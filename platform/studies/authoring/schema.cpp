#include <fmt/core.h>

#include "dlavp/platform/result/result_json.h"
#include "dlavp/platform/scenario/keys.h"
#include "dlavp/platform/studies/commands.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

/// Null unsets a key, so it suits every one.
Json schema_of(const Key& key) {
    Json schema{{"description", key.meaning}};
    if (key.form.kind == Form::Kind::choice) {
        schema["enum"] = key.form.choices;
        schema["enum"].push_back(nullptr);
        if (key.form.choices.front() == "off") schema["enum"].push_back(false);  // as YAML 1.1 reads it
        return schema;
    }
    const std::array<std::vector<std::string>, 5> types{{{"string"},
                                                         {"boolean", "integer"},
                                                         {"integer"},
                                                         {"number", "string"},
                                                         {"array", "number", "string", "boolean", "object"}}};
    schema["type"] = types.at(static_cast<std::size_t>(key.form.kind));
    schema["type"].push_back("null");
    return schema;
}

/// Makes `parent` a section if it is none yet, and returns the schema of its member.
Json& member_schema(Json& parent, const std::string& part) {
    if (!parent.contains("type")) parent["type"] = {"null"};
    if (part == "#") {
        parent["type"] = {"array", "null"};
        return parent["items"];
    }
    if (!parent.contains("additionalProperties")) {
        if (std::ranges::find(parent["type"], "object") == parent["type"].end()) parent["type"].push_back("object");
        parent["additionalProperties"] = false;
        parent["patternProperties"] = {{"\\.|^<<$", Json::object()}};  // dotted keys, and merges
    }
    return part == "*" ? parent["additionalProperties"] : parent["properties"][part];
}

}  // namespace

int schema_command(const ListArguments&) {
    Json schema{{"$schema", "http://json-schema.org/draft-07/schema#"}, {"title", "A dlavp scenario"}};
    member_schema(schema, "extends") = {{"description", "a scenario that this one starts from"}, {"type", "string"}};
    for (const Key& key : scenario_keys()) {
        Json* member = &schema;
        for (const std::string& part : split(key.pattern, '.')) member = &member_schema(*member, part);
        *member = schema_of(key);
    }
    const Json workloads{{"description", "several workloads, in place of 'workload'"},
                         {"type", {"array", "null"}},
                         {"items", {{"$ref", "#/properties/workload"}}}};
    member_schema(schema, "workloads") = workloads;
    fmt::print("{}", json_text(schema));
    return 0;
}

}  // namespace dlavp::platform

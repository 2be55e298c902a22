#include <map>

#include "dlavp/platform/studies/commands.h"
#include "dlavp/platform/studies/regress/snapshot.h"
#include "dlavp/support/error.h"

namespace dlavp::platform {
namespace {

Json snapshot_from(const std::string& path, const Json& result) {
    try {
        return snapshot_of(result);
    } catch (const Json::exception&) {
        refuse(path, "this result is damaged: a field is missing or of the wrong kind; run its scenario again");
    }
}

Json differing_fields(const Json& before, const Json& after) {
    std::map<std::string, std::array<Json, 2>> values;
    for (const std::size_t side : {0, 1}) {
        const Json& result = side == 0 ? before : after;
        for (const auto& [name, value] : scalar_fields(result)) {
            if (!name.starts_with("wall.") && name.find("hashes.") == std::string::npos) values[name][side] = value;
        }
        const Json settings = result.value("scenario", Json::object());
        for (const auto& setting : settings.items()) values["scenario." + setting.key()][side] = setting.value();
    }
    Json fields = Json::array();
    for (const auto& [name, pair] : values) {
        if (pair[0] != pair[1]) fields.push_back({{"field", name}, {"before", pair[0]}, {"after", pair[1]}});
    }
    return fields;
}

}  // namespace

int diff_command(const DiffArguments& arguments) {
    const Json before = read_result(arguments.before);
    const Json after = read_result(arguments.after);
    const Json old_snapshot = snapshot_from(arguments.before, before);
    const Json new_snapshot = snapshot_from(arguments.after, after);
    const Json* old_outputs = find_field(before, "hashes.outputs");
    const Json* new_outputs = find_field(after, "hashes.outputs");
    const Json difference{{"version", result_version},
                          {"changes", changed_inputs(old_snapshot, new_snapshot)},
                          {"outputs_equal", old_outputs && new_outputs ? Json(*old_outputs == *new_outputs) : Json()},
                          {"fields", differing_fields(before, after)},
                          {"moved_layers", moved_layers(old_snapshot, new_snapshot)}};
    if (arguments.json) {
        fmt::print("{}", json_text(difference));
        return 0;
    }
    fmt::print("{}\n", exact_text(difference["changes"]));
    if (old_outputs && new_outputs)
        fmt::print("the outputs {}\n", *old_outputs == *new_outputs ? "are the same" : "differ");
    Table fields({"field", "before", "after", "change"});
    for (const Json& field : difference["fields"]) {
        fields.add({field["field"], readable_text(field["before"]), readable_text(field["after"]),
                    change_text(field["before"], field["after"])});
    }
    for (const Table& table : {fields, moved_layers_table(difference["moved_layers"], 40)}) {
        if (!table.empty()) fmt::print("\n{}", table.text());
    }
    return 0;
}

}  // namespace dlavp::platform

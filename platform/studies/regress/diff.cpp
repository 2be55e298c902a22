#include "dlavp/platform/studies/commands.h"
#include "dlavp/platform/studies/regress/snapshot.h"
#include "dlavp/support/error.h"

namespace dlavp::platform {
namespace {

struct ComparedResult {
    explicit ComparedResult(const std::string& path) {
        Json json = read_result_json(path);
        result = from_json<Result>(json, path);
        snapshot = snapshot_of(result);
        // The fields are those that the file has, which may come from another release.
        json.erase("wall");
        json.erase("hashes");
        for (std::size_t i = 0; i < result.workloads.size(); ++i) json["workloads"][i].erase("hashes");
        const Json scalars = scalar_fields(json);
        for (const auto& field : scalars.items()) values[field.key()] = field.value();
        for (const auto& [key, value] : result.scenario) values["scenario." + key] = parse_json(value.text);
    }

    Result result;
    Snapshot snapshot;
    Values values;
};

}  // namespace

int diff_command(const DiffArguments& arguments) {
    const ComparedResult before(arguments.before);
    const ComparedResult after(arguments.after);
    std::string changes = changed_inputs(before.snapshot, after.snapshot);
    if (changes.empty()) changes = "nothing changed";
    const bool have_outputs = before.result.hashes.outputs && after.result.hashes.outputs;
    const bool same_outputs = before.result.hashes.outputs == after.result.hashes.outputs;
    const std::vector<MovedLayer> moved = moved_layers(before.snapshot, after.snapshot);

    Json fields = Json::array();
    Table table({"field", "before", "after", "change"});
    for (const std::string& name : differing_names(before.values, after.values)) {
        const Json old_value = value_at(before.values, name);
        const Json new_value = value_at(after.values, name);
        fields.push_back(object_of({{"field", name}, {"before", old_value}, {"after", new_value}}));
        table.add({name, readable_text(old_value), readable_text(new_value), change_text(old_value, new_value)});
    }
    if (arguments.json) {
        fmt::print("{}", json_text(object_of({{"version", result_version},
                                              {"changes", changes},
                                              {"outputs_equal", have_outputs ? Json(same_outputs) : Json()},
                                              {"fields", fields},
                                              {"moved_layers", moved_layers_json(moved)}})));
        return 0;
    }
    fmt::print("{}\n", printable(changes));
    if (have_outputs) fmt::print("the outputs {}\n", same_outputs ? "are the same" : "differ");
    for (const Table& part : {table, moved_layers_table(moved, 40)}) {
        if (!part.empty()) fmt::print("\n{}", part.text());
    }
    return 0;
}

}  // namespace dlavp::platform

#include "dlavp/platform/report/page.h"
#include "dlavp/platform/report/page_data.h"
#include "dlavp/platform/studies/commands.h"
#include "dlavp/platform/studies/regress/snapshot.h"
#include "dlavp/support/error.h"
#include "dlavp/support/files.h"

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

void write_diff_page(const DiffArguments& arguments, const Result& before, const Result& after,
                     const std::string& summary, const Table& fields, const std::vector<MovedLayer>& moved) {
    for (const std::string& input : {arguments.before, arguments.after}) {
        refuse_to_overwrite(arguments.page, input);
        refuse_to_overwrite(arguments.page, input + "/result.json");
    }
    std::string timing;
    if (before.timed && after.timed) {
        const auto side = [](const char* id, const std::string& path, const Result& result) {
            return fmt::format("<h3>{}: {}, {} cycles</h3>{}", id, escape_markup(path),
                               readable_text(result.cycles.total), html_slot(id));
        };
        timing = html_section("Timelines", "The hardware layers, on one scale. Scroll to zoom, and drag to pan.",
                              side("before", arguments.before, before) + side("after", arguments.after, after));
    }
    if (!moved.empty())
        timing += html_section("Layers", "Their changes add up to that of the cycles.", html_slot("moved"));
    const Json data = object_of(
        {{"runs", Json::array({inference_data(before), inference_data(after)})}, {"moved", moved_layers_json(moved)}});
    write_file(arguments.page, html_page(PageKind::diff, arguments.before + " and " + arguments.after,
                                         "<p id=advice>" + escape_markup(summary) + "</p>\n" + timing +
                                             html_section("Fields", "Those that differ.", fields.html()),
                                         data));
}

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
    const std::string outputs = !have_outputs ? "" : same_outputs ? "the outputs are the same" : "the outputs differ";
    if (!arguments.page.empty())
        write_diff_page(arguments, before.result, after.result, changes + (have_outputs ? "; " : "") + outputs, table,
                        moved);
    if (arguments.json) {
        fmt::print("{}", json_text(object_of({{"version", result_version},
                                              {"changes", changes},
                                              {"outputs_equal", have_outputs ? Json(same_outputs) : Json()},
                                              {"fields", fields},
                                              {"moved_layers", moved_layers_json(moved)}})));
        return 0;
    }
    fmt::print("{}\n", printable(changes));
    if (have_outputs) fmt::print("{}\n", outputs);
    for (const Table& part : {table, moved_layers_table(moved, 40)}) {
        if (!part.empty()) fmt::print("\n{}", part.text());
    }
    return 0;
}

}  // namespace dlavp::platform

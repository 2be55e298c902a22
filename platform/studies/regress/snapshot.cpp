#include "dlavp/platform/studies/regress/snapshot.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "dlavp/models/nvdla/arch/pipeline_name.h"
#include "dlavp/platform/report/summary.h"
#include "dlavp/platform/result/layer_groups.h"
#include "dlavp/platform/scenario/scenario.h"
#include "dlavp/platform/studies/regress/layer_pairs.h"
#include "dlavp/support/error.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

constexpr std::size_t digest_digits = 16;

/// Multiply-adds are the same on every configuration and under any tiling. A layer without them goes by its result.
std::string shape_of(const LayerGroup& group) {
    if (group.macs != 0) return fmt::format("{} MACs", group.macs);
    return fmt::format("{} {} B", group.pipeline ? arch::pipeline_name(*group.pipeline) : "", group.write_bytes);
}

void add_workload(const WorkloadResult& workload, const std::string& prefix, Snapshot& snapshot) {
    const Accuracy accuracy = workload.accuracy.value_or(Accuracy{});
    if (workload.timed) snapshot.gated[prefix + "cycles.total"] = workload.cycles.total;
    if (workload.timed) snapshot.gated[prefix + "frames.latency_ms"] = workload.frames.latency_ms;
    if (accuracy.top1) snapshot.gated[prefix + "accuracy.top1"] = *accuracy.top1;
    if (accuracy.cosine) snapshot.gated[prefix + "accuracy.cosine"] = *accuracy.cosine;
    Hashes hashes = workload.hashes;
    if (hashes.outputs) snapshot.gated[prefix + "outputs"] = hashes.outputs->substr(0, digest_digits);
    hashes.outputs.reset();
    const Json inputs = to_json(hashes);
    for (const auto& hash : inputs.items())
        snapshot.inputs[prefix + hash.key()] = exact_text(hash.value()).substr(0, digest_digits);

    for (const LayerGroup& group : group_layers(workload.layers)) {
        LayerSnapshot& layer = snapshot.layers.emplace_back(LayerSnapshot{
            printable(prefix + group.name), double(group.cycles), {{"work", group.work}}, prefix + shape_of(group)});
        for (std::size_t cause = 0; cause < timing::stall_count; ++cause) {
            if (group.stalls[cause] != 0) layer.parts[timing::stall_names[cause]] = group.stalls[cause];
        }
    }
    const auto host = static_cast<double>(workload.cycles.host);
    if (workload.timed) snapshot.layers.push_back({prefix + "(host)", host, {{"work", host}}});
}

/// Leaves out what differs between two runs, and what the snapshot has in another form.
Values other_fields_of(Result result, const Values& gated) {
    result.layers.clear();
    result.hashes = {};
    for (WorkloadResult& workload : result.workloads) workload.hashes = {};
    Json json = to_json(result);
    for (const char* section : {"version", "dlavp", "wall", "platform"}) json.erase(section);
    const Json scalars = scalar_fields(json);
    Values values;
    for (const auto& field : scalars.items()) {
        if (!gated.contains(field.key())) values[field.key()] = field.value();
    }
    return values;
}

std::optional<Values> values_in(const Json& json, const char* name) {
    if (!json.contains(name) || !json[name].is_object()) return std::nullopt;
    const auto& members = json[name].get_ref<const Json::object_t&>();
    return Values(members.begin(), members.end());
}

std::string signed_text(double change) { return (change > 0 ? "+" : "") + readable_number(change); }

MovedLayer layer_move(const LayerSnapshot* before, const LayerSnapshot* after) {
    if (before == nullptr) return {after->name, 0, after->cycles, "new layer", after->cycles};
    if (after == nullptr) return {before->name, before->cycles, 0, "layer gone", -before->cycles};
    std::map<std::string, double> changes = after->parts;
    changes.try_emplace("work");
    for (const auto& [part, cycles] : before->parts) changes[part] -= cycles;
    const auto cause = std::ranges::max_element(
        changes, {}, [&](const auto& change) { return change.second * (after->cycles - before->cycles); });
    return {after->name,  before->cycles, after->cycles,
            cause->first, cause->second,  before->name == after->name ? std::nullopt : std::optional(before->name)};
}

/// Returns the workloads' cycles less their layers', or nothing if none was timed.
std::optional<double> overlap_of(const Snapshot& snapshot) {
    std::optional<double> cycles;
    for (const auto& [field, value] : snapshot.gated) {
        if (field.ends_with("cycles.total") && value.is_number()) cycles = cycles.value_or(0) + value.get<double>();
    }
    if (!cycles) return cycles;
    for (const LayerSnapshot& layer : snapshot.layers) *cycles -= layer.cycles;
    return cycles;
}

bool took_as_long(const LayerSnapshot& before, const LayerSnapshot& after) {
    return before.name == after.name && before.cycles == after.cycles && before.parts == after.parts;
}

double summed_change(std::span<const MovedLayer> moved) {
    double change = 0;
    for (const MovedLayer& move : moved) change += move.after - move.before;
    return change;
}

std::string changed_keys(const Values& before, const Values& after) {
    const auto text = [](const Json& value) { return value.is_null() ? "unset" : exact_text(value); };
    std::vector<std::string> changes = differing_names(before, after);
    for (std::string& key : changes)
        key = fmt::format("{} from {} to {}", key, text(value_at(before, key)), text(value_at(after, key)));
    return join(changes, ", ");
}

}  // namespace

Snapshot snapshot_of(const Result& result) {
    Snapshot snapshot{result.dlavp};
    for (std::size_t i = 0; i < result.all_workloads().size(); ++i) {
        add_workload(i == 0 ? result : result.workloads[i], i == 0 ? "" : fmt::format("workloads.{}.", i), snapshot);
    }
    snapshot.keys.emplace();
    for (const auto& [key, value] : result.scenario) (*snapshot.keys)[key] = parse_json(value.text);
    snapshot.other_fields = other_fields_of(result, snapshot.gated);
    return snapshot;
}

Json snapshot_json(const Snapshot& snapshot) {
    Json json = object_of(
        {{"dlavp", snapshot.dlavp}, {"inputs", snapshot.inputs}, {"gated", snapshot.gated}, {"layers", Json::array()}});
    for (const LayerSnapshot& layer : snapshot.layers) {
        Json& entry =
            json["layers"].emplace_back(object_of({{"name", layer.name}, {"cycles", std::llround(layer.cycles)}}));
        if (!layer.shape.empty()) entry["shape"] = layer.shape;
        for (const auto& [part, cycles] : layer.parts) entry[part] = std::llround(cycles);
    }
    if (snapshot.keys) json["keys"] = *snapshot.keys;
    if (snapshot.other_fields) json["fields"] = *snapshot.other_fields;
    return json;
}

std::optional<Snapshot> read_snapshot(const Json& json) {
    const auto inputs = values_in(json, "inputs");
    const auto gated = values_in(json, "gated");
    if (!inputs || !gated || gated->empty() || !json.contains("dlavp") || !json.value("layers", Json()).is_array())
        return std::nullopt;
    Snapshot snapshot{exact_text(json["dlavp"]), *inputs, values_in(json, "keys"), *gated, values_in(json, "fields")};
    for (const Json& entry : json["layers"]) {
        if (!entry.contains("name")) return std::nullopt;
        LayerSnapshot& layer = snapshot.layers.emplace_back(LayerSnapshot{exact_text(entry["name"])});
        if (entry.contains("shape")) layer.shape = exact_text(entry["shape"]);
        for (const auto& part : entry.items()) {
            if (part.value().is_number())
                (part.key() == "cycles" ? layer.cycles : layer.parts[part.key()]) = part.value();
        }
    }
    return snapshot;
}

Json value_at(const Values& values, const std::string& name) {
    return values.contains(name) ? values.at(name) : Json();
}

std::vector<std::string> differing_names(const Values& before, const Values& after) {
    std::set<std::string> names;
    for (const Values* side : {&before, &after}) {
        for (const auto& entry : *side) {
            if (value_at(before, entry.first) != value_at(after, entry.first)) names.insert(entry.first);
        }
    }
    return {names.begin(), names.end()};
}

std::string changed_inputs(const Snapshot& before, const Snapshot& after) {
    std::vector<std::string> changed = differing_names(before.inputs, after.inputs);
    const bool compiler = changed == std::vector<std::string>{"loadable"} && after.inputs.contains("model") &&
                          before.dlavp == after.dlavp;
    if (const auto scenario = std::ranges::find(changed, "scenario");
        scenario != changed.end() && before.keys && after.keys) {
        *scenario += " (" + changed_keys(*before.keys, *after.keys) + ")";
    }
    if (before.dlavp != after.dlavp) changed.push_back(fmt::format("dlavp ({} to {})", before.dlavp, after.dlavp));
    if (!changed.empty()) return "changed: " + join(changed, ", ") + (compiler ? ", and so dlavp's compiler" : "");
    const auto kept = [&](const auto& field) { return value_at(after.gated, field.first) == field.second; };
    if (std::ranges::all_of(before.gated, kept) && std::ranges::equal(before.layers, after.layers, took_as_long))
        return "";
    return "changed: dlavp itself (model, scenario, data, loadable and firmware are the same)";
}

std::vector<MovedLayer> moved_layers(const Snapshot& before, const Snapshot& after) {
    const std::vector<LayerPair> pairs = pair_layers(before.layers, after.layers);
    std::vector<MovedLayer> moved;
    moved.reserve(pairs.size());
    for (const LayerPair& pair : pairs) moved.push_back(layer_move(pair.before, pair.after));
    std::erase_if(moved, [](const MovedLayer& move) { return move.before == move.after; });
    std::ranges::stable_sort(moved, std::greater(),
                             [](const MovedLayer& move) { return std::abs(move.after - move.before); });
    const double old_overlap = overlap_of(before).value_or(0);
    const double new_overlap = overlap_of(after).value_or(0);
    if (old_overlap != new_overlap) moved.push_back({"(overlap of layers)", old_overlap, new_overlap});
    return moved;
}

Table moved_layers_table(const std::vector<MovedLayer>& moved, std::size_t most_rows) {
    Table table({"layer", "before", "after", "change", "mostly"});
    const std::size_t shown = std::min(moved.size(), most_rows);
    for (const MovedLayer& move : std::span(moved).first(shown)) {
        const bool has_cause = !move.cause.empty();
        table.add({abridged(move.layer), readable_number(move.before), readable_number(move.after),
                   has_cause ? change_text(move.before, move.after) : signed_text(move.after - move.before),
                   has_cause ? move.cause + " " + signed_text(move.cause_change) : ""});
    }
    if (const std::span rest = std::span(moved).subspan(shown); !rest.empty())
        table.add({fmt::format("({} more)", rest.size()), "", "", signed_text(summed_change(rest)), ""});
    if (!moved.empty()) table.add({"total", "", "", signed_text(summed_change(moved)), ""});
    return table;
}

Json moved_layers_json(const std::vector<MovedLayer>& moved) {
    Json list = Json::array();
    for (const MovedLayer& move : moved) list.push_back(to_json(move));
    return list;
}

std::string change_text(const Json& before, const Json& after) {
    if (!before.is_number() || !after.is_number()) return "";
    const double change = after.get<double>() - before.get<double>();
    if (before == 0 || change == 0) return signed_text(change);
    return fmt::format("{} ({:+.3g}%)", signed_text(change), 100 * change / std::abs(before.get<double>()));
}

}  // namespace dlavp::platform

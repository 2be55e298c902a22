#include "dlavp/platform/studies/regress/snapshot.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "dlavp/platform/result/summary.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

constexpr std::size_t digest_digits = 16;

void add_workload_fields(const Json& sections, const std::string& prefix, Json& snapshot) {
    for (const char* name : {"cycles.total", "accuracy.top1", "accuracy.cosine"}) {
        if (const Json* value = find_field(sections, name)) snapshot["gated"][prefix + name] = *value;
    }
    const Json hashes = sections.value("hashes", Json::object());
    for (const auto& hash : hashes.items()) {
        snapshot[hash.key() == "outputs" ? "gated" : "inputs"][prefix + hash.key()] =
            exact_text(hash.value()).substr(0, digest_digits);
    }
    for (const LayerGroup& group : group_layers(sections)) {
        Json& layer = snapshot["layers"].emplace_back(
            Json{{"name", prefix + group.name}, {"cycles", group.cycles}, {"work", group.work}});
        for (const auto& [cause, cycles] : group.stalls) layer[cause] = cycles;
    }
    if (const Json* host = find_field(sections, "cycles.host")) {
        snapshot["layers"].push_back({{"name", prefix + "(host)"}, {"cycles", *host}, {"work", *host}});
    }
}

std::string signed_text(double change) { return (change > 0 ? "+" : "") + readable_text(change); }

Json layer_move(const std::string& name, const Json& before, const Json& after) {
    std::map<std::string, double> changes;
    for (const auto& [layer, sign] : {std::pair{&before, -1}, {&after, 1}}) {
        for (const auto& part : layer->items()) {
            if (part.value().is_number() && part.key() != "cycles")
                changes[part.key()] += sign * part.value().get<double>();
        }
    }
    const double direction = number_at(after, "cycles") - number_at(before, "cycles");
    const auto cause =
        std::ranges::max_element(changes, {}, [&](const auto& change) { return change.second * direction; });
    const bool both = !before.is_null() && !after.is_null() && cause != changes.end();
    return {{"layer", name},
            {"before", number_at(before, "cycles")},
            {"after", number_at(after, "cycles")},
            {"cause", both               ? cause->first
                      : before.is_null() ? "new layer"
                                         : "layer gone"},
            {"cause_change", both ? cause->second : direction}};
}

}  // namespace

Json snapshot_of(const Json& result) {
    Json snapshot{{"dlavp", result.value("dlavp", "")},
                  {"inputs", Json::object()},
                  {"gated", Json::object()},
                  {"layers", Json::array()}};
    add_workload_fields(result, "", snapshot);
    for (std::size_t i = 1; result.contains("workloads") && i < result["workloads"].size(); ++i) {
        add_workload_fields(result["workloads"][i], fmt::format("workloads.{}.", i), snapshot);
    }
    return snapshot;
}

bool is_snapshot(const Json& value) {
    if (!value.is_object()) return false;
    const Json gated = value.value("gated", Json());
    const Json layers = value.value("layers", Json());
    const auto is_layer = [](const Json& layer) {
        return layer.is_object() && layer.value("name", Json()).is_string();
    };
    return value.contains("dlavp") && value.value("inputs", Json()).is_object() && gated.is_object() &&
           !gated.empty() && layers.is_array() && std::ranges::all_of(layers, is_layer);
}

bool same_content(const Json& first, const Json& second) { return Json::diff(first, second).empty(); }

std::string changed_inputs(const Json& before, const Json& after) {
    std::set<std::string> changed;
    for (const Json* inputs : {&before.at("inputs"), &after.at("inputs")}) {
        for (const auto& input : inputs->items()) {
            const std::string& name = input.key();
            if (before["inputs"].value(name, Json()) != after["inputs"].value(name, Json())) changed.insert(name);
        }
    }
    if (before.at("dlavp") != after.at("dlavp")) {
        changed.insert(fmt::format("dlavp ({} to {})", exact_text(before["dlavp"]), exact_text(after["dlavp"])));
    }
    const bool same_figures =
        same_content(before.at("gated"), after.at("gated")) && same_content(before.at("layers"), after.at("layers"));
    if (changed.empty()) {
        return same_figures ? "nothing changed"
                            : "changed: dlavp itself (model, scenario, data, loadable and firmware are the same)";
    }
    const bool compiler = changed == std::set<std::string>{"loadable"} && after["inputs"].contains("model");
    return "changed: " + join({changed.begin(), changed.end()}, ", ") + (compiler ? ", and so dlavp's compiler" : "");
}

Json moved_layers(const Json& before, const Json& after) {
    std::map<std::string, std::pair<Json, Json>> layers;
    for (const Json& layer : before.at("layers")) layers[layer.at("name")].first = layer;
    for (const Json& layer : after.at("layers")) layers[layer.at("name")].second = layer;
    std::vector<Json> moved;
    for (const auto& [name, pair] : layers) {
        if (number_at(pair.first, "cycles") != number_at(pair.second, "cycles"))
            moved.push_back(layer_move(name, pair.first, pair.second));
    }
    std::ranges::stable_sort(moved, std::greater(), [](const Json& move) {
        return std::abs(number_at(move, "after") - number_at(move, "before"));
    });
    return moved;
}

Table moved_layers_table(const Json& moved, std::size_t most_rows) {
    Table table({"layer", "before", "after", "change", "mostly"});
    for (std::size_t i = 0; i < std::min(moved.size(), most_rows); ++i) {
        const Json& move = moved[i];
        table.add({move.at("layer"), readable_text(move.at("before")), readable_text(move.at("after")),
                   change_text(move["before"], move["after"]),
                   exact_text(move.at("cause")) + " " + signed_text(move.at("cause_change"))});
    }
    if (moved.size() > most_rows) table.add({fmt::format("(and {} more)", moved.size() - most_rows)});
    return table;
}

std::string change_text(const Json& before, const Json& after) {
    if (!before.is_number() || !after.is_number()) return "";
    const double change = after.get<double>() - before.get<double>();
    if (before == 0 || change == 0) return signed_text(change);
    return fmt::format("{} ({:+.3g}%)", signed_text(change), 100 * change / std::abs(before.get<double>()));
}

}  // namespace dlavp::platform

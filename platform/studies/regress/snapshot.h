#pragma once

#include "dlavp/platform/result/result_json.h"
#include "dlavp/support/table.h"

namespace dlavp::platform {

/// These are a group of layers' cycles, with its work and each stall by name.
struct LayerSnapshot {
    std::string name{};
    double cycles = 0;
    std::map<std::string, double> parts{};
    /// This tells the layer from others whatever it is called. Older baselines have none.
    std::string shape{};
};

using Values = std::map<std::string, Json>;

/// This much is kept of a result, to compare with later. Version 1 of a baseline has no keys and no other fields.
struct Snapshot {
    std::string dlavp{};
    Values inputs{};  ///< These are digests.
    std::optional<Values> keys{};
    Values gated{};
    std::optional<Values> other_fields{};
    std::vector<LayerSnapshot> layers{};
};

Snapshot snapshot_of(const Result& result);

Json snapshot_json(const Snapshot& snapshot);
/// Returns nothing if the JSON has another form.
std::optional<Snapshot> read_snapshot(const Json& json);

/// Returns null for a name that is missing.
Json value_at(const Values& values, const std::string& name);
/// Returns the names whose values differ, or that only one side has.
std::vector<std::string> differing_names(const Values& before, const Values& after);

/// Says which of model, keys, data, loadable, firmware and dlavp differ. Returns an empty text if nothing does.
std::string changed_inputs(const Snapshot& before, const Snapshot& after);

struct MovedLayer {
    std::string layer{};
    double before = 0, after = 0;
    std::string cause{};  ///< This part moved most.
    double cause_change = 0;
    std::optional<std::string> earlier_name{};

    void fields(Fields& f) {
        f(layer, {"layer"});
        f(before, {"before"});
        f(after, {"after"});
        f(cause, {"cause"});
        f(cause_change, {"cause_change"});
        f(earlier_name, {"earlier_name"});
    }
};

/// Returns the layers whose cycles differ, with the largest change first. Layers run side by side, so a last
/// entry may hold their overlap, as negative cycles. The changes then add up to that of `cycles.total`.
std::vector<MovedLayer> moved_layers(const Snapshot& before, const Snapshot& after);
/// Adds up what does not fit in one row, and ends with the total.
Table moved_layers_table(const std::vector<MovedLayer>& moved, std::size_t most_rows);
Json moved_layers_json(const std::vector<MovedLayer>& moved);

/// Returns a text such as "+1,200 (+0.31%)".
std::string change_text(const Json& before, const Json& after);

}  // namespace dlavp::platform

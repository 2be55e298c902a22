#pragma once

#include <string>
#include <vector>

#include "dlavp/platform/result/result.h"
#include "dlavp/support/table.h"

namespace dlavp::platform {

/// What is kept of a result to compare with later: "dlavp", "inputs" (digests), "gated" (fields) and "layers".
Json snapshot_of(const Json& result);

/// Whether `value` has that form.
bool is_snapshot(const Json& value);

/// Equal, whatever the order of their keys, which tools that format JSON may change.
bool same_content(const Json& first, const Json& second);

/// A sentence on which of model, scenario, data, loadable, firmware and dlavp differ.
std::string changed_inputs(const Json& before, const Json& after);

/// A list of the layers whose cycles differ, the largest change first: layer, before, after, and the cause that moved
/// most with its change.
Json moved_layers(const Json& before, const Json& after);
Table moved_layers_table(const Json& moved, std::size_t most_rows);

/// As "+1,200 (+0.31%)".
std::string change_text(const Json& before, const Json& after);

}  // namespace dlavp::platform

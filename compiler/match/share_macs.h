#pragma once

#include <optional>
#include <vector>

#include "dlavp/compiler/ir/network/network.h"

namespace dlavp::compiler::matching {

/// Shares the multiply-adds of each of the graph's nodes among the layers that compute them, so that their sum does not
/// depend on how the graph was matched. `sources` has the ONNX node that each layer was lowered from, if any.
void share_macs(const Graph& graph, const std::vector<std::optional<OriginId>>& sources, net::Network& network);

}  // namespace dlavp::compiler::matching

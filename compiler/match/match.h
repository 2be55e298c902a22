#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "dlavp/compiler/ir/graph/graph.h"
#include "dlavp/compiler/ir/network/network.h"
#include "dlavp/models/nvdla/arch/config.h"

namespace dlavp::compiler {

struct MatchOptions {
    bool rewrite = true;  ///< False leaves only the accelerator's direct patterns.
    arch::Precision precision = arch::Precision::int8;
};

/// This is an ONNX node that runs on the host, wholly or in part.
struct HostFallback {
    OriginId origin = 0;
    std::string reason{};  ///< The limit that sent it there, with the offending value.
};

struct MatchSummary {
    std::size_t host_nodes = 0;
    double estimated_cycles = 0;
};

struct MatchResult {
    net::Network network{};
    std::vector<HostFallback> fallbacks{};  ///< One for each such node, in the graph's order.
    MatchSummary chosen{};
    MatchSummary direct{};  ///< What the direct patterns alone achieve.
    std::size_t terms = 0;  ///< The e-graph has so many.
    /// It is empty if the rules saturated, else the limit that stopped them.
    std::string limit{};
};

/// Finds the cheapest way to compute the graph with the accelerator's layers, and with the host where it must.
MatchResult match(const Graph& graph, const arch::Config& config, const MatchOptions& options = {});

}  // namespace dlavp::compiler

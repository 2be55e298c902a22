#pragma once

#include <vector>

#include "dlavp/compiler/match/match.h"
#include "dlavp/compiler/match/search.h"

namespace dlavp::compiler::matching {

struct Assembly {
    net::Network network{};
    std::vector<HostFallback> fallbacks{};
};

/// Extracts the cheapest of the ways that a search found, as a network.
Assembly assemble(const Graph& graph, const Search& search);

}  // namespace dlavp::compiler::matching

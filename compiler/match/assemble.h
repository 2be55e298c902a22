#pragma once

#include <map>
#include <vector>

#include "dlavp/compiler/match/match.h"
#include "dlavp/compiler/match/search.h"

namespace dlavp::compiler::matching {

struct Assembly {
    net::Network network{};
    std::vector<HostFallback> fallbacks{};
    /// This is the first layout in which each input is read.
    std::map<std::size_t, Layout> input_layouts{};
    /// The platform stores an input once, so the search must then be repeated with those layouts.
    bool reads_an_input_twice = false;
};

/// Extracts the cheapest of the ways that a search found, as a network.
Assembly assemble(const Graph& graph, const Search& search);

}  // namespace dlavp::compiler::matching

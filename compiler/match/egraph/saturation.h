#pragma once

#include <cstddef>
#include <functional>
#include <set>
#include <utility>
#include <vector>

#include "dlavp/compiler/match/egraph/pattern.h"

namespace dlavp::egraph {

struct Rewrite {
    Pattern pattern;
    /// Adds and merges what follows from a match, if its guard allows. Sees each match once.
    std::function<void(const Match&)> apply{};
};

/// These hold for one call of `Saturation::run`.
struct Limits {
    std::size_t new_nodes = 50'000;
    std::size_t matches = 200'000;
    /// A class that has this many members is left alone.
    std::size_t class_size = 64;
};

enum class Stop { saturated, new_nodes, matches, class_size };

/// Applies rewrites where the graph has changed, and nowhere else. So a large expression can be saturated as it is
/// added, node by node, in time proportional to its size.
class Saturation {
public:
    /// At each node the rewrites are tried in this order.
    Saturation(EGraph& graph, std::vector<Rewrite> rewrites, const Limits& limits = {})
        : graph_(graph), rewrites_(std::move(rewrites)), limits_(limits) {}

    /// Runs until nothing changes, or until a limit stops it, in which case the remaining work is dropped.
    Stop run();

private:
    std::size_t rewrite_at(NodeId root);
    std::size_t apply(std::size_t rewrite, NodeId root, std::size_t levels_up);
    Stop give_up(Stop limit);

    EGraph& graph_;
    std::vector<Rewrite> rewrites_;
    Limits limits_;
    std::set<std::pair<std::size_t, Match>> seen_;  ///< Each rewrite has seen these nodes together.
};

}  // namespace dlavp::egraph

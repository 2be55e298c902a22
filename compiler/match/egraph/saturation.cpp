#include "dlavp/compiler/match/egraph/saturation.h"

#include <algorithm>

namespace dlavp::egraph {

Stop Saturation::run() {
    const std::size_t nodes_before = graph_.size();
    std::size_t matches = 0;
    Stop stop = Stop::saturated;
    while (const std::optional<NodeId> root = graph_.take_changed()) {
        if (graph_.size() - nodes_before >= limits_.new_nodes) return give_up(Stop::new_nodes);
        if (matches >= limits_.matches) return give_up(Stop::matches);
        if (graph_.members(*root).size() >= limits_.class_size) {
            stop = Stop::class_size;
        } else {
            matches += rewrite_at(*root);
        }
    }
    return stop;
}

std::size_t Saturation::rewrite_at(NodeId root) {
    std::size_t matches = 0;
    for (std::size_t index = 0; index < rewrites_.size(); ++index) {
        // A node has changed if its operands have, so a pattern of more than two levels may now fit further up.
        matches += apply(index, root, std::max<std::size_t>(rewrites_[index].pattern.depth(), 2) - 2);
    }
    return matches;
}

std::size_t Saturation::apply(std::size_t rewrite, NodeId root, std::size_t levels_up) {
    const Pattern& pattern = rewrites_[rewrite].pattern;
    std::size_t matches = 0;
    for (const Match& match : pattern.search(graph_, root)) {
        // The classes follow from the nodes, and their names change as they merge.
        Match nodes;
        for (std::size_t part = 0; part < match.size(); ++part) {
            if (pattern.parts()[part].is_node) nodes.push_back(match[part]);
        }
        if (!seen_.emplace(rewrite, std::move(nodes)).second) continue;
        rewrites_[rewrite].apply(match);
        ++matches;
    }
    if (levels_up == 0) return matches;
    // The list is copied, since rewriting adds to it.
    for (const NodeId user : std::vector(graph_.users(root))) matches += apply(rewrite, user, levels_up - 1);
    return matches;
}

Stop Saturation::give_up(Stop limit) {
    while (graph_.take_changed()) continue;
    return limit;
}

}  // namespace dlavp::egraph

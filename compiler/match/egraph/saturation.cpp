#include "dlavp/compiler/match/egraph/saturation.h"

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
        for (const Match& match : rewrites_[index].pattern.search(graph_, root)) {
            if (!seen_.emplace(match.root, match.inner, index).second) continue;
            rewrites_[index].apply(match);
            ++matches;
        }
    }
    return matches;
}

Stop Saturation::give_up(Stop limit) {
    while (graph_.take_changed()) continue;
    return limit;
}

}  // namespace dlavp::egraph

#include "dlavp/compiler/match/egraph/pattern.h"

#include <algorithm>
#include <cassert>

namespace dlavp::egraph {
namespace {

/// Reads the names after the opening bracket at `open`.
std::vector<Kind> parse_head(std::string_view text, std::size_t open, const Pattern::Vocabulary& vocabulary) {
    std::vector<Kind> kinds;
    std::size_t end = open;
    do {
        const std::size_t start = end + 1;
        end = text.find_first_of("| )", start);
        assert(end != std::string_view::npos);
        const std::vector<Kind> named = vocabulary(text.substr(start, end - start));
        assert(!named.empty());
        kinds.insert(kinds.end(), named.begin(), named.end());
    } while (text[end] == '|');
    return kinds;
}

bool is_among(Kind kind, const std::vector<Kind>& kinds) { return std::ranges::find(kinds, kind) != kinds.end(); }

}  // namespace

Pattern::Pattern(std::string_view text, const Vocabulary& vocabulary) : root_(parse_head(text, 0, vocabulary)) {
    const std::size_t open = text.find('(', 1);
    if (open == std::string_view::npos) return;
    inner_ = parse_head(text, open, vocabulary);
    slot_ = static_cast<std::size_t>(std::ranges::count(text.substr(0, open), ' ')) - 1;
}

std::vector<Match> Pattern::search(const EGraph& graph, NodeId root) const {
    const Node& node = graph.node(root);
    if (graph.is_retired(root) || !is_among(node.kind, root_)) return {};
    if (inner_.empty()) return {{.root = root, .inner = root}};
    if (slot_ >= node.operands.size()) return {};
    std::vector<Match> matches;
    for (const NodeId member : graph.members(node.operands[slot_])) {
        if (!graph.is_retired(member) && is_among(graph.node(member).kind, inner_)) {
            matches.push_back({.root = root, .inner = member});
        }
    }
    return matches;
}

}  // namespace dlavp::egraph

#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "dlavp/compiler/match/egraph/egraph.h"

namespace dlavp::egraph {

/// A node, and a member of one of its operands. For a pattern of one node, both are that node.
struct Match {
    NodeId root = 0;
    NodeId inner = 0;
};

/// "(relu)" matches any relu; "(add|mul _ (conv))" an add or a mul whose second operand has a conv among its members.
/// Further operands may be anything.
class Pattern {
public:
    /// Gives the kinds that a name stands for.
    using Vocabulary = std::function<std::vector<Kind>(std::string_view name)>;

    Pattern(std::string_view text, const Vocabulary& vocabulary);

    const std::vector<Kind>& root_kinds() const { return root_; }
    /// Every match at `root` that involves no retired node.
    std::vector<Match> search(const EGraph& graph, NodeId root) const;

private:
    std::vector<Kind> root_;
    std::vector<Kind> inner_;
    std::size_t slot_ = 0;
};

}  // namespace dlavp::egraph

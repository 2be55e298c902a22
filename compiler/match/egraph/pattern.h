#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dlavp/compiler/match/egraph/egraph.h"

namespace dlavp::egraph {

/// This is what each part of a pattern stands for, in the order of `Pattern::parts`: a node for a bracket, and else a
/// class.
using Match = std::vector<NodeId>;

/// This is a tree of any depth, written with these parts:
///
///     (add|mul A B)   a node of one of those kinds, whose first operands fit A and B; further ones may be anything
///     (?n:add A B)    the same, and the node is called ?n
///     ?x              any class, but the same one wherever ?x appears
///     _               any class
///
/// A tree that is built, and not searched for, may also hold (?n A B): the symbol of node ?n, over other operands.
class Pattern {
public:
    /// Gives the kinds that a name stands for.
    using Vocabulary = std::function<std::vector<Kind>(std::string_view name)>;

    struct Part {
        bool is_node = false;
        std::string variable{};  ///< This is empty if the part has no name.
        std::vector<Kind> kinds{};
        std::vector<std::size_t> operands{};
        std::size_t parent = 0;
        std::size_t slot = 0;  ///< The part is this operand of its parent.
    };

    /// Throws std::logic_error if the text is malformed.
    Pattern(std::string_view text, const Vocabulary& vocabulary);

    /// The parts are in the order of the text, so the root is the first.
    const std::vector<Part>& parts() const { return parts_; }
    std::optional<std::size_t> part_named(std::string_view variable) const;
    /// Counts the levels of nodes.
    std::size_t depth() const { return depth_; }
    /// Finds every match at `root` that involves no retired node.
    std::vector<Match> search(const EGraph& graph, NodeId root) const;

private:
    void parse(std::string_view& text, const Vocabulary& vocabulary, Part part, std::size_t level);
    bool accepts(const EGraph& graph, std::size_t part, NodeId id) const;
    void extend(const EGraph& graph, Match& match, std::vector<Match>& matches) const;

    std::vector<Part> parts_;
    std::size_t depth_ = 0;
};

}  // namespace dlavp::egraph

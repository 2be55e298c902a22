#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <unordered_map>
#include <vector>

// Classes of equal expressions. The language is the user's: here a node is only a kind, a symbol and its operands.
namespace dlavp::egraph {

using NodeId = std::uint32_t;
/// A class is named after its oldest node, whose operands are all older still.
using ClassId = std::uint32_t;
/// What patterns can tell apart.
using Kind = std::uint32_t;

struct Node {
    Kind kind = 0;
    std::size_t hash = 0;  ///< Equal for equal symbols.
    std::vector<ClassId> operands{};
};

/// The user keeps each node's symbol, and what is known of each class, under the same ids.
class Language {
public:
    virtual ~Language() = default;
    virtual bool same_symbol(NodeId a, NodeId b) const = 0;
    virtual void merge_facts(ClassId kept, ClassId absorbed) = 0;
};

/// Invariant, restored before `merge` returns: no two live nodes have the same symbol and operands.
class EGraph {
public:
    explicit EGraph(Language& language) : language_(language) {}

    /// The language must already know the symbol, as that of node `size()`. Gives an older node if one is equal.
    NodeId add(Node node);
    void merge(ClassId a, ClassId b);
    /// Hides a node from patterns, because a better one stands in for it. It can still be extracted.
    void retire(NodeId id) { retired_[id] = true; }

    std::size_t size() const { return nodes_.size(); }
    const Node& node(NodeId id) const { return nodes_[id]; }
    bool is_retired(NodeId id) const { return retired_[id]; }
    /// Gives the class of a node, or the present name of a class.
    ClassId find(ClassId id) const;
    ClassId operand(NodeId id, std::size_t slot) const { return find(nodes_[id].operands[slot]); }
    const std::vector<NodeId>& members(ClassId id) const { return classes_[find(id)].members; }
    /// Gives the nodes that have the class as an operand.
    const std::vector<NodeId>& users(ClassId id) const { return classes_[find(id)].users; }

    /// Gives the next node that is new, or one of whose operands has new members.
    std::optional<NodeId> take_changed();

private:
    struct Class {
        std::vector<NodeId> members{};
        std::vector<NodeId> users{};
    };

    std::size_t hash_of(const Node& node) const;
    std::optional<NodeId> find_equal(const Node& node, NodeId id) const;
    void unite(ClassId kept, ClassId absorbed, std::vector<NodeId>& stale);
    void mark_changed(NodeId id);

    Language& language_;
    std::deque<Node> nodes_;
    std::vector<Class> classes_;
    mutable std::vector<ClassId> leaders_;
    std::vector<bool> retired_;
    std::vector<bool> queued_;
    std::deque<NodeId> changed_;
    /// May hold a node under outdated hashes too, which is harmless.
    std::unordered_map<std::size_t, std::vector<NodeId>> index_;
};

}  // namespace dlavp::egraph

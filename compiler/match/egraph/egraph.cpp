#include "dlavp/compiler/match/egraph/egraph.h"

#include <algorithm>
#include <utility>

namespace dlavp::egraph {

ClassId EGraph::find(ClassId id) const {
    while (leaders_[id] != id) id = leaders_[id] = leaders_[leaders_[id]];
    return id;
}

std::size_t EGraph::hash_of(const Node& node) const {
    constexpr std::size_t multiplier = 0x9e3779b1;
    std::size_t hash = node.hash * multiplier + node.kind;
    for (const ClassId operand : node.operands) hash = hash * multiplier + find(operand);
    return hash;
}

std::optional<NodeId> EGraph::find_equal(const Node& node, NodeId id) const {
    const auto bucket = index_.find(hash_of(node));
    if (bucket == index_.end()) return std::nullopt;
    const auto same_class = [&](ClassId a, ClassId b) { return find(a) == find(b); };
    for (const NodeId other : bucket->second) {
        if (other != id && nodes_[other].kind == node.kind &&
            std::ranges::equal(nodes_[other].operands, node.operands, same_class) && language_.same_symbol(other, id)) {
            return other;
        }
    }
    return std::nullopt;
}

NodeId EGraph::add(Node node) {
    const auto id = static_cast<NodeId>(nodes_.size());
    if (const std::optional<NodeId> equal = find_equal(node, id)) return *equal;
    index_[hash_of(node)].push_back(id);
    for (const ClassId operand : node.operands) classes_[find(operand)].users.push_back(id);
    nodes_.push_back(std::move(node));
    classes_.push_back({.members = {id}});
    leaders_.push_back(id);
    retired_.push_back(false);
    queued_.push_back(false);
    mark_changed(id);
    return id;
}

void EGraph::merge(ClassId a, ClassId b) {
    std::vector<NodeId> stale;
    unite(find(a), find(b), stale);
    while (!stale.empty()) {
        const NodeId user = stale.back();
        stale.pop_back();
        const std::optional<NodeId> duplicate = find_equal(nodes_[user], user);
        index_[hash_of(nodes_[user])].push_back(user);
        if (!duplicate) continue;
        retire(std::max(*duplicate, user));
        unite(find(*duplicate), find(user), stale);
    }
}

void EGraph::unite(ClassId kept, ClassId absorbed, std::vector<NodeId>& stale) {
    if (kept == absorbed) return;
    if (absorbed < kept) std::swap(kept, absorbed);
    leaders_[absorbed] = kept;
    const Class moved = std::exchange(classes_[absorbed], {});
    Class& united = classes_[kept];
    united.members.insert(united.members.end(), moved.members.begin(), moved.members.end());
    united.users.insert(united.users.end(), moved.users.begin(), moved.users.end());
    stale.insert(stale.end(), moved.users.begin(), moved.users.end());
    for (const NodeId user : united.users) mark_changed(user);
    language_.merge_facts(kept, absorbed);
}

void EGraph::mark_changed(NodeId id) {
    if (queued_[id]) return;
    queued_[id] = true;
    changed_.push_back(id);
}

std::optional<NodeId> EGraph::take_changed() {
    if (changed_.empty()) return std::nullopt;
    const NodeId id = changed_.front();
    changed_.pop_front();
    queued_[id] = false;
    return id;
}

}  // namespace dlavp::egraph

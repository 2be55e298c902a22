#include "dlavp/compiler/match/egraph/extraction.h"

#include <algorithm>
#include <map>
#include <queue>
#include <utility>

namespace dlavp::egraph {
namespace {

/// Knuth's generalisation of Dijkstra's algorithm: a node is evaluated once all its operands are settled, and the
/// cheapest evaluated node settles its class.
class Extractor {
public:
    Extractor(const EGraph& graph, const CostFunction& cost)
        : graph_(graph),
          choices_(graph.size()),
          own_costs_(graph.size()),
          unsettled_operands_(graph.size()),
          users_(graph.size()),
          ranks_(graph.size()) {
        for (NodeId id = 0; id < graph.size(); ++id) {
            const std::optional<double> own = cost(id);
            if (!own) continue;
            own_costs_[id] = *own;
            unsettled_operands_[id] = graph.node(id).operands.size();
            for (const ClassId operand : graph.node(id).operands) users_[graph.find(operand)].push_back(id);
            if (unsettled_operands_[id] == 0) ready_.emplace(*own, id);
        }
    }

    std::vector<std::optional<Choice>> run() {
        while (!ready_.empty()) {
            const auto [cost, id] = ready_.top();
            ready_.pop();
            if (!choices_[graph_.find(id)]) settle({.node = id, .cost = cost});
        }
        return std::move(choices_);
    }

private:
    /// How far branches are followed in search of where they fork. What lies beyond is taken to be shared.
    static constexpr std::size_t steps_per_operand = 128;

    void settle(const Choice& choice) {
        const ClassId id = graph_.find(choice.node);
        choices_[id] = choice;
        ranks_[id] = settled_.size();
        settled_.push_back(choice);
        for (const NodeId user : users_[id]) {
            if (--unsettled_operands_[user] == 0 && !choices_[graph_.find(user)]) {
                ready_.emplace(own_costs_[user] + operands_cost(user), user);
            }
        }
    }

    /// The costliest operand, and whatever only the others need. Classes are visited latest first, so by its turn each
    /// knows whether the costliest operand needs it.
    double operands_cost(NodeId id) const {
        std::map<std::size_t, bool, std::greater<>> counted_by_rank;
        for (const ClassId operand : graph_.node(id).operands) counted_by_rank[ranks_[graph_.find(operand)]] = false;
        counted_by_rank.begin()->second = true;
        double total = settled_[counted_by_rank.begin()->first].cost;
        std::size_t uncounted = counted_by_rank.size() - 1;
        for (std::size_t steps = steps_per_operand * counted_by_rank.size(); uncounted > 0 && steps > 0; --steps) {
            const auto [rank, counted] = *counted_by_rank.begin();
            counted_by_rank.erase(counted_by_rank.begin());
            if (settled_[rank].cost == 0) break;
            const NodeId node = settled_[rank].node;
            if (!counted) {
                total += own_costs_[node];
                --uncounted;
            }
            for (const ClassId operand : graph_.node(node).operands) {
                const auto [entry, is_new] = counted_by_rank.emplace(ranks_[graph_.find(operand)], counted);
                if (is_new && !counted) ++uncounted;
                if (counted && !std::exchange(entry->second, true)) --uncounted;
            }
        }
        return total;
    }

    using Ready = std::pair<double, NodeId>;

    const EGraph& graph_;
    std::vector<std::optional<Choice>> choices_;
    std::vector<double> own_costs_;
    std::vector<std::size_t> unsettled_operands_;
    std::vector<std::vector<NodeId>> users_;
    std::vector<std::size_t> ranks_;  ///< Each class has this place in `settled_`.
    std::vector<Choice> settled_;     ///< These are in order of cost.
    std::priority_queue<Ready, std::vector<Ready>, std::greater<>> ready_;
};

}  // namespace

std::vector<std::optional<Choice>> extract(const EGraph& graph, const CostFunction& cost) {
    return Extractor(graph, cost).run();
}

}  // namespace dlavp::egraph

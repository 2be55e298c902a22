#pragma once

#include <optional>
#include <vector>

#include "dlavp/compiler/ir/graph/graph.h"
#include "dlavp/compiler/match/terms/terms.h"

namespace dlavp::compiler::matching {

/// This is the most operators that one function of a tensor is recognised from.
inline constexpr std::size_t longest_function = 32;

bool is_elementwise(Opcode opcode);

/// What the rest of the graph will do with a value. Rules see the graph grow node by node, so they cannot look ahead.
struct ValueUses {
    /// Readers that rejoin in one function of the value count as one, if rewriting may find that function.
    Readers readers = Readers::one;
    /// This is the layout that the nearest convolution, pool or product needs, or else one that suits an output.
    std::optional<Layout> layout{};
    bool layout_is_needed = false;
    /// That reader is a product, which rewriting may turn so that it needs another layout.
    bool layout_may_change = false;
};

/// Gives one for each of the graph's values.
std::vector<ValueUses> analyse_uses(const Graph& graph, bool rewrite);

}  // namespace dlavp::compiler::matching

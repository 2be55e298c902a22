#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <vector>

#include "dlavp/compiler/ir/graph/graph.h"

// Sums of products in index notation, spelled in the graph's operators.
namespace dlavp::compiler {

using Index = std::size_t;
using Indices = std::vector<Index>;

/// This is a tensor whose elements, in row-major order, run through `indices`. Its shape may group them in any way.
struct Labelled {
    std::uint32_t value = 0;
    Shape shape{};
    Indices indices{};
};

class Contractor {
public:
    /// Adds an operation to a graph or an e-graph, and gives its result.
    using Emit = std::function<std::uint32_t(Opcode, const std::vector<std::uint32_t>&, const Attributes&)>;

    /// `extents` has one entry for each index.
    Contractor(std::vector<std::int64_t> extents, Emit emit) : extents_(std::move(extents)), emit_(std::move(emit)) {}

    /// Multiplies the factors from left to right, and sums over every index that is not among `result`. An index that
    /// a factor repeats takes its diagonal. Axes of indices that no factor has get the extent 1.
    Labelled contract(const std::vector<Labelled>& factors, const Indices& result);
    /// Gives one step of that, which keeps the indices `needed` in whichever order suits it.
    Labelled multiply(const Labelled& left, const Labelled& right, const std::set<Index>& needed);
    /// Transposes a tensor so that each group of indices is one axis. The others are summed over.
    Labelled arrange(const Labelled& tensor, const std::vector<Indices>& axes);
    Labelled reshape(const Labelled& tensor, const Shape& shape);

private:
    Shape extents_of(const Indices& indices) const;
    Labelled take_diagonals(Labelled tensor);

    std::vector<std::int64_t> extents_;
    Emit emit_;
};

}  // namespace dlavp::compiler

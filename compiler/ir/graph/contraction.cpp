#include "dlavp/compiler/ir/graph/contraction.h"

#include <algorithm>
#include <iterator>

#include "dlavp/compiler/ir/graph/call.h"

namespace dlavp::compiler {
namespace {

bool has_index(const Indices& indices, Index index) { return std::ranges::find(indices, index) != indices.end(); }

template <typename Predicate>
Indices indices_where(const Indices& indices, Predicate predicate) {
    Indices chosen;
    std::ranges::copy_if(indices, std::back_inserter(chosen), predicate);
    return chosen;
}

Indices flattened(const std::vector<Indices>& axes) {
    Indices all;
    for (const Indices& axis : axes) all.insert(all.end(), axis.begin(), axis.end());
    return all;
}

}  // namespace

Shape Contractor::extents_of(const Indices& indices) const {
    Shape shape;
    for (const Index index : indices) shape.push_back(extents_[index]);
    return shape;
}

Labelled Contractor::reshape(const Labelled& tensor, const Shape& shape) {
    if (shape == tensor.shape) return tensor;
    return {emit_(Opcode::reshape, {tensor.value}, {.shape = to_extents(shape)}), shape, tensor.indices};
}

Labelled Contractor::arrange(const Labelled& tensor, const std::vector<Indices>& axes) {
    const Indices order = flattened(axes);
    Labelled result = tensor;
    std::erase_if(result.indices, [&](Index index) { return extents_[index] == 1; });

    const auto is_summed = [&](Index index) { return !has_index(order, index); };
    if (std::ranges::any_of(result.indices, is_summed)) {
        result = reshape(result, extents_of(result.indices));
        Attributes sum;
        for (std::size_t axis = 0; axis < result.indices.size(); ++axis) {
            if (!is_summed(result.indices[axis])) continue;
            sum.axes |= 1U << axis;
            result.shape[axis] = 1;
        }
        result.value = emit_(Opcode::reduce_sum, {result.value}, sum);
        std::erase_if(result.indices, is_summed);
    }

    const Indices present = indices_where(order, [&](Index index) { return has_index(result.indices, index); });
    if (present != result.indices) {
        result = reshape(result, extents_of(result.indices));
        Attributes transpose;
        for (std::size_t axis = 0; axis < present.size(); ++axis) {
            const auto source = std::ranges::find(result.indices, present[axis]) - result.indices.begin();
            transpose.permutation[axis] = static_cast<std::int32_t>(source);
        }
        result = {emit_(Opcode::transpose, {result.value}, transpose), extents_of(present), present};
    }

    Shape shape;
    for (const Indices& axis : axes) {
        shape.push_back(element_count(extents_of(indices_where(axis, [&](Index i) { return has_index(present, i); }))));
    }
    return reshape(result, shape);
}

Labelled Contractor::multiply(const Labelled& left, const Labelled& right, const std::set<Index>& needed) {
    const auto among = [&](const Labelled& own, const Labelled& other, bool shared, bool kept) {
        return indices_where(own.indices, [&](Index index) {
            return extents_[index] != 1 && has_index(other.indices, index) == shared && needed.contains(index) == kept;
        });
    };
    const Indices batch = among(left, right, true, true);
    const Indices summed = among(left, right, true, false);
    const Indices rows = among(left, right, false, true);
    const Indices columns = among(right, left, false, true);
    // With nothing to sum, the same axes broadcast against each other.
    std::vector<Indices> left_axes{rows, summed};
    std::vector<Indices> right_axes{summed, columns};
    if (!batch.empty()) {
        left_axes.insert(left_axes.begin(), batch);
        right_axes.insert(right_axes.begin(), batch);
    }
    const Labelled a = arrange(left, left_axes);
    const Labelled b = arrange(right, right_axes);
    Shape shape = a.shape;
    shape.back() = b.shape.back();
    const Opcode opcode = summed.empty() ? Opcode::mul : Opcode::matmul;
    return {emit_(opcode, {a.value, b.value}, {}), shape, flattened({batch, rows, columns})};
}

Labelled Contractor::take_diagonals(Labelled tensor) {
    for (std::size_t axis = 0; axis < tensor.indices.size(); ++axis) {
        const Index index = tensor.indices[axis];
        const std::int64_t extent = extents_[index];
        if (extent == 1 || std::ranges::count(tensor.indices, index) == 1) continue;
        // With the two axes side by side, the diagonal is a slice of their product.
        const Index duplicate = extents_.size();
        extents_.push_back(extent);
        *std::find(tensor.indices.rbegin(), tensor.indices.rend(), index) = duplicate;
        Indices others = tensor.indices;
        std::vector<Index> renamed = others;
        for (std::size_t other = 0; other < others.size(); ++other) {
            if (other == axis || others[other] == duplicate) continue;
            renamed[other] = extents_.size();
            extents_.push_back(extents_[others[other]]);
        }
        const auto is_other = [&](Index i) { return i != index && i != duplicate; };
        const Labelled square =
            arrange({tensor.value, tensor.shape, renamed}, {{index, duplicate}, indices_where(renamed, is_other)});
        Attributes slice{.shape = to_extents({extent, square.shape[1]}),
                         .step = {static_cast<std::int32_t>(extent + 1), 1}};
        others.erase(others.begin() + static_cast<std::ptrdiff_t>(axis));
        std::erase(others, duplicate);
        others.insert(others.begin(), index);
        return take_diagonals({emit_(Opcode::slice, {square.value}, slice), to_shape(slice.shape), others});
    }
    return tensor;
}

Labelled Contractor::contract(const std::vector<Labelled>& factors, const Indices& result) {
    Labelled product = take_diagonals(factors[0]);
    for (std::size_t next = 1; next < factors.size(); ++next) {
        std::set<Index> needed(result.begin(), result.end());
        for (std::size_t later = next + 1; later < factors.size(); ++later) {
            needed.insert(factors[later].indices.begin(), factors[later].indices.end());
        }
        product = multiply(product, take_diagonals(factors[next]), needed);
    }
    std::vector<Indices> axes;
    for (const Index index : result) axes.push_back({index});
    return arrange(product, axes);
}

}  // namespace dlavp::compiler

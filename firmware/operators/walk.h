#pragma once

#include <stdint.h>

#include "attributes.h"

namespace dlavp::operators {

/// This says how far a tensor's offset moves for one step along each axis of a walk.
struct Strides {
    int32_t of[largest_rank] = {};
};

/// Gives the strides of a dense tensor that is broadcast to `rank` axes: 0 on those that it lacks or that have one
/// element.
constexpr Strides strides_of(const Extents& shape, int32_t rank) {
    Strides strides;
    int32_t stride = 1;
    for (int32_t axis = shape.rank - 1; axis >= 0; --axis) {
        strides.of[axis + rank - shape.rank] = shape[axis] == 1 ? 0 : stride;
        stride *= shape[axis];
    }
    return strides;
}

constexpr Strides strides_of(const Extents& shape) { return strides_of(shape, shape.rank); }

/// Gives the shape with extent 1 on the axes of a mask.
constexpr Extents collapse(Extents shape, uint32_t axes) {
    for (int32_t axis = 0; axis < shape.rank; ++axis) {
        if ((axes >> axis & 1) != 0) shape[axis] = 1;
    }
    return shape;
}

/// Visits the positions of a shape in row-major order, and tracks an offset into each of several tensors.
template <int tensors>
class Walk {
public:
    Walk(const Extents& shape, const Strides (&strides)[tensors]) : count_(shape.count()) {
        // Axes are held from the innermost out, and merged where no tensor jumps between them, to make runs long.
        for (int32_t axis = shape.rank - 1; axis >= 0; --axis) {
            if (shape[axis] == 1) continue;
            bool continues = rank_ > 0;
            for (int t = 0; continues && t < tensors; ++t) {
                continues = strides[t].of[axis] == int64_t{stride_[rank_ - 1][t]} * extent_[rank_ - 1];
            }
            if (continues) {
                extent_[rank_ - 1] *= shape[axis];
                continue;
            }
            for (int t = 0; t < tensors; ++t) stride_[rank_][t] = strides[t].of[axis];
            extent_[rank_++] = shape[axis];
        }
    }

    int32_t run_length() const { return extent_[0]; }
    int32_t step(int tensor) const { return stride_[0][tensor]; }

    /// Calls `visit(position, offsets)` at the start of each innermost run.
    template <typename Visit>
    void runs(Visit visit) const {
        int32_t index[largest_rank] = {};
        int32_t offsets[tensors] = {};
        for (int32_t position = 0; position < count_; position += run_length()) {
            visit(position, offsets);
            for (int32_t axis = 1; axis < rank_; ++axis) {
                const int32_t move = index[axis] + 1 < extent_[axis] ? 1 : -index[axis];
                index[axis] += move;
                for (int t = 0; t < tensors; ++t) offsets[t] += move * stride_[axis][t];
                if (move == 1) break;
            }
        }
    }

    /// Calls `visit(position, offsets)` for each element.
    template <typename Visit>
    void elements(Visit visit) const {
        runs([&](int32_t first, const int32_t* starts) {
            for (int32_t i = 0; i < run_length(); ++i) {
                int32_t offsets[tensors];
                for (int t = 0; t < tensors; ++t) offsets[t] = starts[t] + i * step(t);
                visit(first + i, offsets);
            }
        });
    }

private:
    int32_t count_ = 0;
    int32_t rank_ = 0;
    int32_t extent_[largest_rank] = {1};
    int32_t stride_[largest_rank][tensors] = {};
};

/// These are the elements of a dense tensor that differ only along some axes, such as those that one softmax covers.
class Groups {
public:
    Groups(const Extents& shape, uint32_t axes)
        : groups_(collapse(shape, axes), {strides_of(shape)}),
          members_(collapse(shape, ~axes), {strides_of(shape)}),
          size_(collapse(shape, ~axes).count()) {}

    int32_t size() const { return size_; }

    /// Calls `visit(number, first)` for each group, where `first` is the offset of its first member.
    template <typename Visit>
    void each(Visit visit) const {
        groups_.elements([&](int32_t number, const int32_t* at) { visit(number, at[0]); });
    }

    /// Calls `visit(offset)` for each member of a group.
    template <typename Visit>
    void members(int32_t first, Visit visit) const {
        members_.elements([&](int32_t, const int32_t* at) { visit(first + at[0]); });
    }

    /// Sums `term(offset)` over a group, in blocks, so that a large total does not swallow small terms.
    template <typename Term>
    float sum(int32_t first, Term term) const {
        constexpr int32_t block = 512;
        float total = 0;
        float partial = 0;
        members_.elements([&](int32_t position, const int32_t* at) {
            partial += term(first + at[0]);
            if (position % block != block - 1) return;
            total += partial;
            partial = 0;
        });
        return total + partial;
    }

private:
    Walk<1> groups_;
    Walk<1> members_;
    int32_t size_ = 0;
};

}  // namespace dlavp::operators

#pragma once

#include <functional>

#include "dlavp/compiler/match/rules/rule.h"

// What the rules for convolutions and pools share.
namespace dlavp::compiler::matching {

/// This is an operator's window in two dimensions. One of a single dimension lies along a row.
struct PlaneWindow {
    arch::Pair kernel{};
    arch::Pair stride{};
    arch::Pair dilation{};
    std::int64_t top = 0;
    std::int64_t left = 0;
    std::int64_t bottom = 0;
    std::int64_t right = 0;
};

PlaneWindow plane_window(const Site& site);

/// Gives the cube of one sample of an N x C x [H x] W tensor.
arch::Size sample_size(const Shape& shape);

/// Gives the root's tensor, as `compute` makes each of its samples from the cube of the first operand's.
Built for_each_sample(Site& site, const std::function<ClassId(ClassId)>& compute);

}  // namespace dlavp::compiler::matching

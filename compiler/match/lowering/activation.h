#pragma once

#include <optional>

#include "dlavp/compiler/ir/network/operations.h"

namespace dlavp::compiler::matching {

/// activation(scale * x + bias), which SDP computes without a table.
struct LinearPieces {
    float scale = 1;
    float bias = 0;
    net::Activation activation{};
};

/// Recognises a clipped line or a leaky ReLU by its values, so however it is spelled. The function is probed at 0,
/// around its own constants and at steps of 10% from 1e-4 to 1e9 on either side.
std::optional<LinearPieces> as_linear_pieces(const net::ScalarFunction& function);

}  // namespace dlavp::compiler::matching

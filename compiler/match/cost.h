#pragma once

#include <optional>

#include "dlavp/compiler/ir/program/limits.h"
#include "dlavp/compiler/match/terms/terms.h"

// Rough cycles, to choose between ways of computing a tensor. They come from each engine's peak rate, and take the
// host to retire an instruction a cycle. Scheduling prices the chosen layers with the timing model.
namespace dlavp::compiler::matching {

program::ConvolutionShape convolution_shape(const net::Convolution& convolution, const arch::Size& input,
                                            const arch::Size& output);

/// Whether a layer is within the hardware's limits, and keeps enough precision.
bool can_run(const Terms& terms, NodeId layer);

/// Nothing for a term that cannot run as it is.
std::optional<double> term_cycles(const Terms& terms, NodeId id);

/// `batch` products of a `rows` x `depth` matrix, which streams, and a `depth` x `columns` one.
struct ProductShape {
    double batch = 1;
    double rows = 1;
    double depth = 1;
    double columns = 1;
};
double product_cycles(const Target& target, const ProductShape& shape, bool columns_are_constant);

double network_cycles(const Target& target, const net::Network& network);

}  // namespace dlavp::compiler::matching

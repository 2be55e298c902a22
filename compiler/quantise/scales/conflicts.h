#pragma once

#include "dlavp/compiler/ir/network/network.h"

namespace dlavp::compiler {

/// Inserts a requantising layer wherever the demands on one scale conflict. Afterwards saturation does every clip but
/// ReLU and those of `limits_in_bn`.
void resolve_scale_conflicts(net::Network& network);

/// Fp16 does not saturate, so each bound of a clip takes one of SDP's ALUs. Moves a clip that finds too few into a
/// layer of its own.
void separate_crowded_clips(net::Network& network);

}  // namespace dlavp::compiler

#pragma once

#include "dlavp/platform/workloads/network/open.h"
#include "dlavp/platform/workloads/outputs.h"

namespace dlavp::platform {

/// Throws InputError if a label is no class of the first output.
void check_labels(const Network& network);

/// Gives top1 with labels, the cosines with the float reference, and reference_top1 with both.
Accuracy score(const Network& network, const Outputs& outputs, const RunOptions& options);

/// Has the fields that `score` will give.
Accuracy blank_score(const Network& network);

}  // namespace dlavp::platform

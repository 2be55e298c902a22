#pragma once

#include "dlavp/platform/run/compilation.h"
#include "dlavp/platform/run/outputs.h"

namespace dlavp::platform {

/// Throws InputError if a label is no class of the first output.
void check_labels(const OpenWorkload& workload);

/// The result's accuracy section: top1 with labels, cosine with the float reference, reference_top1 with both.
Json score(const OpenWorkload& workload, const Outputs& outputs, const Effort& effort);

/// That section with the fields that `score` will give, all 0.
Json blank_score(const OpenWorkload& workload);

}  // namespace dlavp::platform

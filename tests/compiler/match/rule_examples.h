#pragma once

#include "dlavp/models/nvdla/arch/config.h"
#include "sketch.h"

namespace dlavp::testing {

/// A graph in which a rule applies.
struct RuleExample {
    const char* rule = "";
    compiler::ValueId (*write)(Sketch&) = nullptr;
    arch::Config config = arch::nv_small;
};

std::vector<RuleExample> rule_examples();

}  // namespace dlavp::testing

#pragma once

#include "dlavp/firmware/operators/operators.h"

namespace dlavp::compiler {

/// Works like `operators::run`, but convolutions and matrix products go through the vector kernel.
void run_vectorised(const operators::Call& call);

}  // namespace dlavp::compiler

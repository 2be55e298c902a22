#pragma once

#include <vector>

#include "dlavp/compiler/schedule/step.h"

namespace dlavp::compiler::schedule {

/// Cuts a step of RUBIK into those that are one hardware layer each, and cannot be cut again.
std::vector<Step> rubik_steps(const Target& target, const Step& step);

arch::Rubik rubik_descriptor(const Target& target, const Step& step, const Locator& locate);

}  // namespace dlavp::compiler::schedule

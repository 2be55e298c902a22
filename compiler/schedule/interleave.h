#pragma once

#include <functional>

#include "dlavp/compiler/schedule/plan.h"

namespace dlavp::compiler::schedule {

/// A step that reads what the step before it writes cannot fetch ahead. Where one of the next few steps needs neither,
/// and `lets_pass(waiting step)` agrees, that one goes in between. Host steps and strips are never passed.
void interleave(const Target& target, const std::function<bool(const Step&)>& lets_pass, Plan& plan);

}  // namespace dlavp::compiler::schedule

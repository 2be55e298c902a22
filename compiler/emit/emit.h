#pragma once

#include "dlavp/compiler/schedule/schedule.h"
#include "dlavp/firmware/loadable/host/program.h"

namespace dlavp::compiler {

/// Resolves the schedule's addresses and lays its weights out, ready for `loadable::write`.
loadable::Program emit(const program::Program& program, const schedule::Schedule& schedule, unsigned threads = 1);

}  // namespace dlavp::compiler

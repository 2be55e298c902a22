#pragma once

#include <cstddef>
#include <functional>

namespace dlavp {

/// The number of processors that this process may use.
unsigned available_processors();

/// Calls `work(index)` for each index below `count`, on up to `threads` threads. If calls throw, the exception of the
/// lowest index is rethrown, so that errors do not depend on the number of threads.
void parallel_for(std::size_t count, unsigned threads, const std::function<void(std::size_t)>& work);

}  // namespace dlavp

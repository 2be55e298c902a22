#pragma once

#include <string>
#include <vector>

namespace dlavp::platform {

/// The Python package starts the program with this, then a loadable, a scenario and its assignments.
inline constexpr const char* session_flag = "--session";

/// Keeps one chip running, and takes the samples on standard input through the loadable until that ends.
///
/// It first prints a line of JSON with the `model`'s path, and the `inputs` and the `outputs`, each with its `name` and
/// `shape`. A request is a line with the shape of each input's array, and then the arrays as float32. The answer is a
/// line with either an `error` or the number of `samples`, and then each sample's outputs as float32.
int serve_session(const std::string& loadable_path, const std::string& scenario_path,
                  const std::vector<std::string>& assignments);

}  // namespace dlavp::platform

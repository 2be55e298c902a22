#pragma once

#include <vector>

#include "dlavp/platform/result/result.h"
#include "dlavp/platform/scenario/scenario.h"

namespace dlavp::platform {

/// The field that `setting` names. Throws InputError, with a suggestion, unless the result has a single value there.
const Json& named_field(const Json& result, const std::string& name, const Setting& setting);

/// A list with an entry for each: field, bound, limit, actual, met, and the miss as a share of the limit.
Json check_expectations(const Json& result, const std::vector<Expectation>& expectations);

/// A sentence for each entry of the result's "expectations" that is not met.
std::vector<std::string> missed_expectations(const Json& result);

}  // namespace dlavp::platform

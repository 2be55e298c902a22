#pragma once

#include "dlavp/platform/result/result_json.h"
#include "dlavp/platform/scenario/scenario.h"

namespace dlavp::platform {

/// Returns the field that `setting` names. Throws InputError, with a suggestion, unless it holds a single value.
const Json& named_field(const Json& result, const std::string& name, const Setting& setting);

/// A misspelt field should not cost a whole run to find. Throws InputError for one that the run cannot give.
void check_field_names(const Scenario& scenario, const Result& blank);

std::vector<ExpectationOutcome> check_expectations(const Json& result, const std::vector<Expectation>& expectations);

}  // namespace dlavp::platform

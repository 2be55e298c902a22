#pragma once

#include "dlavp/platform/traces/validate/comparison.h"

namespace dlavp::platform {

/// Tables of the errors by family, by configuration and by set, and of the worst rows.
std::string validation_text(const std::vector<Comparison>& rows);
/// The same summaries, and every row.
std::string validation_json(const std::vector<Comparison>& rows);
/// An SVG file: the model's cycles against the RTL's, and below it their differences.
std::string validation_plot(const std::vector<Comparison>& rows);

}  // namespace dlavp::platform

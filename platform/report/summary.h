#pragma once

#include "dlavp/platform/result/result.h"
#include "dlavp/support/table.h"

namespace dlavp::platform {

/// Cuts the middle out of a long name, since some exporters make names of hundreds of characters.
std::string abridged(const std::string& name);

/// If there are more than `most_rows` groups of layers, the shortest are added up in one row.
Table layer_table(const Result& result, std::size_t most_rows);

struct Headline {
    std::string topic{};
    std::string phrase{};
};

std::vector<Headline> headlines(const Result& result);

/// Returns a sentence for each that is not met.
std::vector<std::string> missed_expectations(const std::vector<ExpectationOutcome>& expectations);

/// Returns what `dlavp run` closes with.
std::string summary_text(const Result& result);

}  // namespace dlavp::platform

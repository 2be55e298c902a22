#pragma once

#include <string>
#include <vector>

#include "dlavp/platform/studies/regress/snapshot.h"

namespace dlavp::platform {

/// This is what became of one scenario.
struct Verdict {
    std::string name{};
    std::optional<Result> result{};
    std::string changes{};                ///< This says which inputs differ from the baseline's.
    std::vector<std::string> failures{};  ///< It has passed if there are none.
    std::vector<std::string> notes{};     ///< These differences are tolerated or stored.
    std::vector<MovedLayer> moved{};
};

std::string verdicts_text(const std::vector<Verdict>& verdicts, bool failures_only);
std::string verdicts_markdown(const std::vector<Verdict>& verdicts);
std::string verdicts_junit(const std::vector<Verdict>& verdicts);
Json verdicts_json(const std::vector<Verdict>& verdicts);

// These tell whether a text is one of the reports above.
bool is_junit_report(const std::string& text);
bool is_markdown_report(const std::string& text);

}  // namespace dlavp::platform

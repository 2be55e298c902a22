#pragma once

#include <string>
#include <vector>

#include "dlavp/platform/result/result.h"

namespace dlavp::platform {

/// What became of one scenario.
struct Verdict {
    std::string name{};
    Json result{};                        ///< null if it could not be run
    std::string changes{};                ///< which inputs differ from the baseline's
    std::vector<std::string> failures{};  ///< none if it passed
    std::vector<std::string> notes{};     ///< differences that are tolerated or stored
    Json moved = Json::array();           ///< layers
};

std::string verdicts_text(const std::vector<Verdict>& verdicts, bool failures_only);
std::string verdicts_markdown(const std::vector<Verdict>& verdicts);
std::string verdicts_junit(const std::vector<Verdict>& verdicts);
Json verdicts_json(const std::vector<Verdict>& verdicts);

}  // namespace dlavp::platform

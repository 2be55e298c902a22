#pragma once

#include <string>

#include "dlavp/support/json/json.h"

// A page is one file that needs no network. Its script, from web/, draws its data with Chart.js.
namespace dlavp::platform {

enum class PageKind { report, diff, sweep, history };

/// `body` is HTML already. The script finds `data` under that name.
std::string html_page(PageKind kind, const std::string& title, const std::string& body, const Json& data);

std::string html_section(const std::string& title, const std::string& explanation, const std::string& body);

/// Returns an empty element for the script to fill.
std::string html_slot(const std::string& id);

}  // namespace dlavp::platform

#include "dlavp/platform/report/page.h"

#include <fmt/core.h>

#include "dlavp/platform/report/web_files.h"
#include "dlavp/support/table.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

std::string script_of(PageKind kind) {
    const std::string shared = std::string(dlavp_web_page) + dlavp_web_table;
    switch (kind) {
        case PageKind::report:
            return shared + dlavp_web_timeline + dlavp_web_figures + dlavp_web_report;
        case PageKind::diff:
            return shared + dlavp_web_timeline + dlavp_web_diff;
        case PageKind::sweep:
            return shared + dlavp_web_sweep;
        case PageKind::history:
            return shared + dlavp_web_history;
    }
    return "";
}

}  // namespace

std::string html_page(PageKind kind, const std::string& title, const std::string& body, const Json& data) {
    // Without a "<", no name in the data can end its element.
    const std::string inert_data = join(split(json_line(data), '<'), "\\u003c");
    return fmt::format(
        "<!DOCTYPE html>\n<html lang=en><meta charset=utf-8><meta name=viewport content='width=device-width'>\n"
        "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; script-src 'unsafe-inline'; "
        "style-src 'unsafe-inline'; img-src data:\"><link rel=icon href='data:,'>\n"
        "<title>{0}</title><style>{1}</style>\n<h1>{0}</h1>\n"
        "<noscript><p>The charts and the long tables need JavaScript.</p></noscript>\n{2}"
        "<script type=application/json id=data>{3}</script>\n<!--\n{4}-->\n<script>{5}</script>\n"
        "<script>{6}</script></html>\n",
        escape_markup(title), dlavp_web_style, body, inert_data, dlavp_web_chart_licence, dlavp_web_chart_js,
        script_of(kind));
}

std::string html_section(const std::string& title, const std::string& explanation, const std::string& body) {
    return fmt::format("<section><h2>{}</h2><p>{}</p>\n{}</section>\n", escape_markup(title),
                       escape_markup(explanation), body);
}

std::string html_slot(const std::string& id) { return fmt::format("<div id={}></div>\n", id); }

}  // namespace dlavp::platform

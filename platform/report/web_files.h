#pragma once

// These are the texts of web/ and of the plotting library, which the program carries within itself.
extern "C" {
extern const char dlavp_web_chart_js[], dlavp_web_chart_licence[], dlavp_web_style[], dlavp_web_page[],
    dlavp_web_table[], dlavp_web_timeline[], dlavp_web_figures[], dlavp_web_report[], dlavp_web_diff[],
    dlavp_web_sweep[], dlavp_web_history[];
}

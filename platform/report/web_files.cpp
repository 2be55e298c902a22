#include "dlavp/platform/report/web_files.h"

#define DLAVP_EMBED_TEXT(name, path)                                                                      \
    asm(".pushsection .rodata\n.globl dlavp_web_" #name "\n.hidden dlavp_web_" #name "\ndlavp_web_" #name \
        ":\n"                                                                                             \
        ".incbin \"" path "\"\n.byte 0\n.popsection")

DLAVP_EMBED_TEXT(chart_js, DLAVP_CHART_JS);
DLAVP_EMBED_TEXT(chart_licence, DLAVP_WEB_FOLDER "/chart-licence.txt");
DLAVP_EMBED_TEXT(style, DLAVP_WEB_FOLDER "/page.css");
DLAVP_EMBED_TEXT(page, DLAVP_WEB_FOLDER "/page.js");
DLAVP_EMBED_TEXT(table, DLAVP_WEB_FOLDER "/table.js");
DLAVP_EMBED_TEXT(timeline, DLAVP_WEB_FOLDER "/timeline.js");
DLAVP_EMBED_TEXT(figures, DLAVP_WEB_FOLDER "/figures.js");
DLAVP_EMBED_TEXT(report, DLAVP_WEB_FOLDER "/report.js");
DLAVP_EMBED_TEXT(diff, DLAVP_WEB_FOLDER "/diff.js");
DLAVP_EMBED_TEXT(sweep, DLAVP_WEB_FOLDER "/sweep.js");
DLAVP_EMBED_TEXT(history, DLAVP_WEB_FOLDER "/history.js");

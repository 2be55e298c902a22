find_file(DLAVP_CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js /usr/share/nodejs/chart.js/dist
    DOC "Chart.js 3, which every page embeds")
if(NOT DLAVP_CHART_JS)
    message(FATAL_ERROR "dlavp needs Chart.js 3: install libjs-chart.js, or set DLAVP_CHART_JS to its chart.min.js")
endif()

dlavp_library(report COLD USES result)

file(GLOB web_files CONFIGURE_DEPENDS web/*)
set_source_files_properties(web_files.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
    OBJECT_DEPENDS "${web_files};${DLAVP_CHART_JS}"
    COMPILE_DEFINITIONS "DLAVP_WEB_FOLDER=\"${CMAKE_CURRENT_SOURCE_DIR}/web\";DLAVP_CHART_JS=\"${DLAVP_CHART_JS}\"")

dlavp_test(replay USES replay)

add_library(late_design MODULE plugins/late_design.cpp)
target_include_directories(late_design PRIVATE "$<TARGET_PROPERTY:dlavp_rtl,INTERFACE_INCLUDE_DIRECTORIES>")
add_dependencies(test_replay late_design)
target_compile_definitions(test_replay PRIVATE LATE_DESIGN="$<TARGET_FILE:late_design>")

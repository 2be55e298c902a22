find_package(Catch2 REQUIRED)
include(Catch)

dlavp_add_folders(harness support models firmware compiler platform package fuzz bench)

cmake_minimum_required(VERSION 3.25)
project(own_platform LANGUAGES CXX)

set(DLAVP_GIT_URL "" CACHE STRING "Where to fetch dlavp from; empty to use the installed one")
if(DLAVP_GIT_URL)
    include(FetchContent)
    FetchContent_Declare(dlavp GIT_REPOSITORY "${DLAVP_GIT_URL}" GIT_TAG main)
    FetchContent_MakeAvailable(dlavp)
else()
    find_package(dlavp REQUIRED)
endif()

add_executable(own_platform main.cpp)
target_link_libraries(own_platform PRIVATE dlavp::core)

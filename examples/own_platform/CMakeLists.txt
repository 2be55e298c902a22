cmake_minimum_required(VERSION 3.25)
project(own_platform LANGUAGES CXX)

find_package(dlavp REQUIRED)

add_executable(own_platform main.cpp)
target_link_libraries(own_platform PRIVATE dlavp::core)

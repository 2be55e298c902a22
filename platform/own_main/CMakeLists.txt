# For programs that link SystemC and have a main of their own.
add_library(dlavp_own_main OBJECT own_main.cpp)

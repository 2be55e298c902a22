# The part of the driver that touches no device is also built for the machine that runs the simulation.
dlavp_library(encode USES arch SOURCES encode.cpp)

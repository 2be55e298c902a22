file(GLOB sources CONFIGURE_DEPENDS *.cpp)
dlavp_library(loadable USES arch operators SOURCES ${sources})

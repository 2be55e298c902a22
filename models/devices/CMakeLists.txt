dlavp_library(devices USES bus abi)
target_link_libraries(dlavp_devices PRIVATE ${CMAKE_DL_LIBS})

# The registry lists each DLAVP_DEVICE of this folder, so that a new peripheral touches no other file.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
set(types)
foreach(source IN LISTS sources)
    file(STRINGS "${source}" declarations REGEX "^DLAVP_DEVICE[(]")
    list(TRANSFORM declarations REPLACE "^DLAVP_DEVICE[(]([a-z_0-9]+),.*" "DLAVP_BUILT_IN(\\1)\n")
    string(APPEND types ${declarations})
endforeach()
file(CONFIGURE OUTPUT built_in_devices.def CONTENT "// models/devices/CMakeLists.txt generates this file.\n${types}")
target_include_directories(dlavp_devices PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

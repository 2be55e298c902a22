# Offers the TLM-2.0 models to other projects as dlavp::core, dlavp::devices, dlavp::dram, dlavp::interconnect,
# dlavp::cpu_host and dlavp::rtl, and whole runs as dlavp::platform, through find_package and FetchContent alike.

include(CMakePackageConfigHelpers)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/dlavp")

# Installs a target with its headers, and those of our targets that it uses.
function(dlavp_export target export)
    string(REGEX REPLACE "^dlavp_" "" name ${target})
    if(TARGET dlavp::${name})
        return()
    endif()
    add_library(dlavp::${name} ALIAS ${target})
    set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
    install(TARGETS ${target} EXPORT ${export} ARCHIVE COMPONENT development)

    get_target_property(includes ${target} INTERFACE_INCLUDE_DIRECTORIES)
    if(includes)
        target_include_directories(${target} INTERFACE "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
        target_compile_features(${target} INTERFACE cxx_std_20)
        get_target_property(sources ${target} SOURCE_DIR)
        file(RELATIVE_PATH folder "${PROJECT_SOURCE_DIR}" "${sources}")
        install(DIRECTORY "${sources}/" DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/dlavp/${folder}"
            COMPONENT development FILES_MATCHING PATTERN *.h PATTERN *.def)
    endif()

    get_target_property(libraries ${target} INTERFACE_LINK_LIBRARIES)
    string(REGEX MATCHALL "dlavp_[a-z_0-9]+" used "${libraries}")
    foreach(other IN LISTS used)
        dlavp_export(${other} ${export})
    endforeach()
endfunction()

foreach(model core devices dram interconnect cpu_host rtl)
    dlavp_export(dlavp_${model} dlavp)
endforeach()
# The platform has a list of its own, so that users of the models need none of its packages.
if(DLAVP_PROGRAM)
    add_dependencies(dlavp_platform dlavp)
    dlavp_export(dlavp_platform dlavp_platform)
    install(EXPORT dlavp_platform NAMESPACE dlavp:: FILE dlavpPlatformTargets.cmake DESTINATION "${package_folder}"
        COMPONENT development)
endif()

configure_file(cmake/dlavpConfig.cmake.in dlavpConfig.cmake @ONLY)
write_basic_package_version_file(dlavpConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT dlavp NAMESPACE dlavp:: FILE dlavpTargets.cmake DESTINATION "${package_folder}" COMPONENT development)
install(FILES "${PROJECT_BINARY_DIR}/dlavpConfig.cmake" "${PROJECT_BINARY_DIR}/dlavpConfigVersion.cmake"
    cmake/SystemC.cmake DESTINATION "${package_folder}" COMPONENT development)

# Makes dlavp::systemc from SystemC 2.3 or 3: a target that the enclosing project has, else the package that SystemC's
# CMake build installs, else the pkg-config file of its autotools build. The installed package includes this file too.
if(TARGET dlavp::systemc)
    return()
endif()

if(NOT TARGET SystemC::systemc)
    find_package(SystemCLanguage CONFIG QUIET HINTS ENV SYSTEMC_HOME)
endif()
if(TARGET SystemC::systemc)
    set(dlavp_systemc SystemC::systemc)
    get_target_property(dlavp_systemc_imported ${dlavp_systemc} IMPORTED)
    if(dlavp_systemc_imported)
        get_target_property(dlavp_systemc_file ${dlavp_systemc} LOCATION)
    endif()
else()
    pkg_check_modules(SYSTEMC IMPORTED_TARGET systemc)
    if(NOT SYSTEMC_FOUND)
        message(FATAL_ERROR "dlavp needs SystemC 2.3 or 3: install libsystemc-dev, or add yours to CMAKE_PREFIX_PATH")
    endif()
    set(dlavp_systemc PkgConfig::SYSTEMC)
    list(GET SYSTEMC_LINK_LIBRARIES 0 dlavp_systemc_file)
endif()

# SystemC checks at link time that its user names the language standard that the library was built with. That standard
# is part of a symbol's name.
set(DLAVP_SYSTEMC_STANDARD "" CACHE STRING "The __cplusplus value that SystemC was built with; empty to detect it")
set(dlavp_systemc_standard "${DLAVP_SYSTEMC_STANDARD}")
if(NOT dlavp_systemc_standard AND EXISTS "${dlavp_systemc_file}")
    file(STRINGS "${dlavp_systemc_file}" dlavp_systemc_symbol LIMIT_COUNT 1 REGEX "sc_api_version_[0-9_]+cxx[0-9]+L")
    string(REGEX REPLACE ".*sc_api_version_[0-9_]+cxx([0-9]+L).*" "\\1" dlavp_systemc_standard "${dlavp_systemc_symbol}")
endif()
if(dlavp_systemc_standard)
    set_property(TARGET ${dlavp_systemc} APPEND PROPERTY INTERFACE_COMPILE_DEFINITIONS
        SC_CPLUSPLUS=${dlavp_systemc_standard})
endif()

add_library(dlavp::systemc INTERFACE IMPORTED)
target_link_libraries(dlavp::systemc INTERFACE ${dlavp_systemc})
target_compile_definitions(dlavp::systemc INTERFACE SC_INCLUDE_DYNAMIC_PROCESSES)

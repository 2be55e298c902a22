# Installs the libraries, and builds the example against them as a project of its own.
if(DLAVP_SANITIZE)
    return()
endif()

set(prefix "${CMAKE_CURRENT_BINARY_DIR}/prefix")
add_test(NAME "package: the libraries install"
    COMMAND "${CMAKE_COMMAND}" --install "${PROJECT_BINARY_DIR}" --prefix "${prefix}" --component development)
add_test(NAME "package: the core works in another platform"
    COMMAND "${CMAKE_CTEST_COMMAND}"
        --build-and-test "${PROJECT_SOURCE_DIR}/examples/own_platform" "${CMAKE_CURRENT_BINARY_DIR}/own_platform"
        --build-generator "${CMAKE_GENERATOR}"
        --build-options "-DCMAKE_PREFIX_PATH=${prefix}" "-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}"
        --test-command own_platform)
set_tests_properties("package: the libraries install" PROPERTIES FIXTURES_SETUP package LABELS package)
set_tests_properties("package: the core works in another platform" PROPERTIES FIXTURES_REQUIRED package LABELS package)

# Installs the libraries, and builds the example against them as a project of its own.
if(DLAVP_SANITIZE)
    return()
endif()

set(prefix "${CMAKE_CURRENT_BINARY_DIR}/prefix")
add_test(NAME "package: the libraries install"
    COMMAND "${CMAKE_COMMAND}" --install "${PROJECT_BINARY_DIR}" --prefix "${prefix}")
add_test(NAME "package: the core works in another platform"
    COMMAND "${CMAKE_CTEST_COMMAND}"
        --build-and-test "${PROJECT_SOURCE_DIR}/examples/own_platform" "${CMAKE_CURRENT_BINARY_DIR}/own_platform"
        --build-generator "${CMAKE_GENERATOR}"
        --build-options "-DCMAKE_PREFIX_PATH=${prefix}" "-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}"
        --test-command own_platform)
set_tests_properties("package: the libraries install" PROPERTIES FIXTURES_SETUP package LABELS package)
set_tests_properties("package: the core works in another platform" PROPERTIES FIXTURES_REQUIRED package LABELS package)

add_test(NAME "package: a program runs a scenario on arrays from memory"
    COMMAND "${CMAKE_CTEST_COMMAND}"
        --build-and-test "${PROJECT_SOURCE_DIR}/examples/own_program" "${CMAKE_CURRENT_BINARY_DIR}/own_program"
        --build-generator "${CMAKE_GENERATOR}"
        --build-options "-DCMAKE_PREFIX_PATH=${prefix}" "-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}"
        --test-command own_program "${PROJECT_SOURCE_DIR}/networks/fashion.onnx")
set_tests_properties("package: a program runs a scenario on arrays from memory"
    PROPERTIES FIXTURES_REQUIRED package LABELS package PASS_REGULAR_EXPRESSION "nv_large: [0-9]+ cycles.* 4x10")

# This is only configured, because building the models again takes minutes. .ci/fetch-content builds them.
set(absent ONNX Protobuf SQLite3 yaml-cpp nlohmann_json CLI11 cereal Catch2)
list(TRANSFORM absent REPLACE ".+" "-DCMAKE_DISABLE_FIND_PACKAGE_\\0=ON")
add_test(NAME "package: a project that fetches the models needs none of the program's dependencies"
    COMMAND "${CMAKE_COMMAND}" --fresh -G "${CMAKE_GENERATOR}" --no-warn-unused-cli ${absent}
        -S "${PROJECT_SOURCE_DIR}/examples/own_platform" -B "${CMAKE_CURRENT_BINARY_DIR}/fetching"
        "-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}" "-DSystemCLanguage_DIR=${SystemCLanguage_DIR}"
        -DDLAVP_GIT_URL=unused "-DFETCHCONTENT_SOURCE_DIR_DLAVP=${PROJECT_SOURCE_DIR}")

add_test(NAME "package: a device of one's own runs, and a wrong entry for it is refused"
    COMMAND "${CMAKE_COMMAND}" "-DPREFIX=${prefix}" "-DBUILD=${PROJECT_BINARY_DIR}" "-DDLAVP=$<TARGET_FILE:dlavp>"
        "-DEXAMPLE=${PROJECT_SOURCE_DIR}/examples/own_device" "-DFOLDER=${CMAKE_CURRENT_BINARY_DIR}/own_device"
        "-DGENERATOR=${CMAKE_GENERATOR}" "-DCOMPILER=${CMAKE_CXX_COMPILER}"
        -P "${CMAKE_CURRENT_SOURCE_DIR}/own_device.cmake")
set_tests_properties("package: a device of one's own runs, and a wrong entry for it is refused"
    PROPERTIES FIXTURES_REQUIRED package LABELS package)

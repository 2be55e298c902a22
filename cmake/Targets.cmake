# How a folder becomes a target. Each folder's CMakeLists.txt is one call to a function below.

add_library(dlavp_options INTERFACE)
# Contracting a * b + c would make float results depend on the compiler and the processor.
target_compile_options(dlavp_options INTERFACE -Wall -Wextra -ffp-contract=off $<$<BOOL:${DLAVP_WERROR}>:-Werror>)
if(DLAVP_SANITIZE)
    # SystemC switches stacks behind ASan's back, so stack checks would report its coroutines.
    target_compile_options(dlavp_options INTERFACE
        -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all "SHELL:-mllvm -asan-stack=0")
    target_link_options(dlavp_options INTERFACE -fsanitize=address,undefined)
endif()

# Adds every folder at or below the given ones that has a CMakeLists.txt.
function(dlavp_add_folders)
    foreach(root IN LISTS ARGN)
        file(GLOB_RECURSE lists CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/${root}/CMakeLists.txt")
        foreach(list IN LISTS lists)
            cmake_path(GET list PARENT_PATH folder)
            add_subdirectory("${folder}")
        endforeach()
    endforeach()
endfunction()

# Turns short names of our targets (arch) into full ones (dlavp_arch), and leaves imported ones (fmt::fmt).
function(dlavp_target_names result)
    list(TRANSFORM ARGN PREPEND dlavp_ REGEX "^[a-z_0-9]+$")
    set(${result} ${ARGN} PARENT_SCOPE)
endfunction()

# dlavp_library(NAME [USES target...] [PRIVATE_USES target...] [SOURCES file...] [GLUE])
#
# Makes dlavp_NAME from the folder's sources and those of its subfolders (or from SOURCES). Its headers are reachable,
# as "dlavp/<folder>/x.h", only from targets that use it, so a wrong dependency fails to build. GLUE marks code that
# is never hot and whose headers are heavy: it is built unoptimised, as one translation unit.
function(dlavp_library name)
    cmake_parse_arguments(ARG "GLUE" "" "USES;PRIVATE_USES;SOURCES" ${ARGN})
    dlavp_target_names(uses ${ARG_USES})
    dlavp_target_names(private_uses ${ARG_PRIVATE_USES})
    set(target dlavp_${name})

    file(RELATIVE_PATH folder "${PROJECT_SOURCE_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}")
    set(include_root "${PROJECT_BINARY_DIR}/include/${name}")
    cmake_path(GET folder PARENT_PATH parent)
    file(MAKE_DIRECTORY "${include_root}/dlavp/${parent}")
    file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${include_root}/dlavp/${folder}" SYMBOLIC)

    if(NOT ARG_SOURCES)
        file(GLOB_RECURSE ARG_SOURCES CONFIGURE_DEPENDS *.cpp)
    endif()
    if(NOT ARG_SOURCES)
        add_library(${target} INTERFACE)
        target_include_directories(${target} INTERFACE "${include_root}")
        target_link_libraries(${target} INTERFACE ${uses})
        return()
    endif()
    add_library(${target} STATIC ${ARG_SOURCES})
    target_include_directories(${target} PUBLIC "${include_root}")
    target_link_libraries(${target} PUBLIC ${uses} PRIVATE ${private_uses} dlavp_options)
    set_target_properties(${target} PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
    if(ARG_GLUE)
        target_compile_options(${target} PRIVATE -O0 "-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=")
        set_target_properties(${target} PROPERTIES UNITY_BUILD ON)
    else()
        set_property(GLOBAL APPEND PROPERTY DLAVP_OPTIMISED_OBJECTS $<TARGET_OBJECTS:${target}>)
    endif()
endfunction()

# For GLUE that runs once for each hardware layer.
function(dlavp_optimise_lightly name)
    target_compile_options(dlavp_${name} PRIVATE $<$<CONFIG:Release>:-O1>)
    set_property(GLOBAL APPEND PROPERTY DLAVP_OPTIMISED_OBJECTS $<TARGET_OBJECTS:dlavp_${name}>)
endfunction()

# dlavp_test(NAME USES target...)
#
# Makes test_NAME from the folder's sources. Each test case runs in a process of its own, because SystemC elaborates
# only once. Cases tagged [slow] are left out under the sanitizers.
function(dlavp_test name)
    cmake_parse_arguments(ARG "" "" "USES" ${ARGN})
    dlavp_target_names(uses ${ARG_USES})
    file(GLOB sources CONFIGURE_DEPENDS *.cpp)
    add_executable(test_${name} ${sources})
    target_link_libraries(test_${name} PRIVATE ${uses} dlavp_harness dlavp_options)
    target_compile_options(test_${name} PRIVATE -O0)
    set_target_properties(test_${name} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests" UNITY_BUILD_BATCH_SIZE 0)
    if(DLAVP_SANITIZE)
        set(selection TEST_SPEC "~[slow]")
    endif()
    catch_discover_tests(test_${name} ${selection} TEST_PREFIX "${name}: "
        PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600 LABELS ${name})
endfunction()

# dlavp_fuzzer(NAME USES target...)
#
# Makes fuzz_NAME from NAME_fuzz.cpp, which defines LLVMFuzzerTestOneInput. Only the sanitizer build has libFuzzer.
function(dlavp_fuzzer name)
    cmake_parse_arguments(ARG "" "" "USES" ${ARGN})
    if(NOT DLAVP_SANITIZE)
        return()
    endif()
    dlavp_target_names(uses ${ARG_USES})
    add_executable(fuzz_${name} ${name}_fuzz.cpp)
    target_link_libraries(fuzz_${name} PRIVATE ${uses} dlavp_own_main dlavp_options)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    set_target_properties(fuzz_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/fuzz")
endfunction()

# Targets that generate headers add themselves to this one, so that the linter can run before anything is compiled.
add_custom_target(dlavp_generated)

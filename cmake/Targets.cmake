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

# Headers are named "dlavp/<folder>/x.h" here as they are once installed.
set(dlavp_include_root "${PROJECT_BINARY_DIR}/include")
file(MAKE_DIRECTORY "${dlavp_include_root}")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}" "${dlavp_include_root}/dlavp" SYMBOLIC)

set(DLAVP_COLD_FLAGS -O1 CACHE STRING "How a Release build optimises tests, and libraries that are never hot")

if(DLAVP_PRECOMPILE)
    file(CONFIGURE OUTPUT precompiled.cpp CONTENT "")
    add_library(dlavp_precompiled OBJECT "${PROJECT_BINARY_DIR}/precompiled.cpp")
    target_link_libraries(dlavp_precompiled PRIVATE dlavp_options)
    target_precompile_headers(dlavp_precompiled PRIVATE <algorithm> <array> <cmath> <deque> <filesystem> <functional>
        <map> <memory> <numeric> <optional> <set> <span> <sstream> <string> <unordered_map> <variant> <vector>)
endif()

# Sets how a target of ours is compiled.
function(dlavp_compile target)
    target_link_libraries(${target} PRIVATE dlavp_options)
    set_target_properties(${target} PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
    if(DLAVP_PRECOMPILE)
        target_precompile_headers(${target} REUSE_FROM dlavp_precompiled)
    endif()
endfunction()

# Adds every folder at or below the given ones that has a CMakeLists.txt. Their objects go below objects/.
function(dlavp_add_folders)
    foreach(root IN LISTS ARGN)
        file(GLOB_RECURSE lists CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/${root}/CMakeLists.txt")
        foreach(list IN LISTS lists)
            cmake_path(GET list PARENT_PATH folder)
            file(RELATIVE_PATH relative "${PROJECT_SOURCE_DIR}" "${folder}")
            add_subdirectory("${folder}" "${PROJECT_BINARY_DIR}/objects/${relative}")
        endforeach()
    endforeach()
endfunction()

# Sets RESULT to the files of this folder and of its subfolders, except those that are targets of their own.
function(dlavp_own_files result)
    file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" ${ARGN})
    file(GLOB_RECURSE others RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CMakeLists.txt)
    list(REMOVE_ITEM others CMakeLists.txt)
    foreach(other IN LISTS others)
        cmake_path(GET other PARENT_PATH other)
        list(FILTER files EXCLUDE REGEX "^${other}/")
    endforeach()
    set(${result} ${files} PARENT_SCOPE)
endfunction()

# Turns short names of our targets (arch) into full ones (dlavp_arch), and leaves imported ones (fmt::fmt).
function(dlavp_target_names result)
    list(TRANSFORM ARGN PREPEND dlavp_ REGEX "^[a-z_0-9]+$")
    set(${result} ${ARGN} PARENT_SCOPE)
endfunction()

# dlavp_library(NAME [USES target...] [PRIVATE_USES target...] [SOURCES file...] [COLD])
#
# Makes dlavp_NAME from the folder's own sources, or from SOURCES. Layering.cmake holds it to the headers of the
# targets that it uses. COLD marks code that is never hot, which is optimised less so that it builds sooner.
function(dlavp_library name)
    cmake_parse_arguments(ARG "COLD" "" "USES;PRIVATE_USES;SOURCES" ${ARGN})
    dlavp_target_names(uses ${ARG_USES})
    dlavp_target_names(private_uses ${ARG_PRIVATE_USES})
    set(target dlavp_${name})
    if(ARG_SOURCES)
        list(TRANSFORM ARG_SOURCES REPLACE "[.]cpp$" ".h" OUTPUT_VARIABLE headers)
    else()
        dlavp_own_files(ARG_SOURCES *.cpp)
        set(headers *.h)
    endif()
    if(ARG_SOURCES)
        add_library(${target} STATIC ${ARG_SOURCES})
        target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${dlavp_include_root}>")
        target_link_libraries(${target} PUBLIC ${uses} PRIVATE ${private_uses})
        dlavp_compile(${target})
    else()
        add_library(${target} INTERFACE)
        target_include_directories(${target} INTERFACE "$<BUILD_INTERFACE:${dlavp_include_root}>")
        target_link_libraries(${target} INTERFACE ${uses})
    endif()
    if(ARG_COLD)
        target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:${DLAVP_COLD_FLAGS}>)
    endif()
    dlavp_own_files(headers ${headers})
    set_target_properties(${target} PROPERTIES DLAVP_FILES "${headers};${ARG_SOURCES}"
        DLAVP_USES "${uses}" DLAVP_PRIVATE_USES "${private_uses}")
    set_property(GLOBAL APPEND PROPERTY DLAVP_LIBRARIES ${target})
endfunction()

# dlavp_test(NAME USES target...)
#
# Makes test_NAME from the folder's sources. Each test case runs in a process of its own, because SystemC elaborates
# only once. Cases tagged [slow] are left out under the sanitizers, and hidden ones always.
function(dlavp_test name)
    cmake_parse_arguments(ARG "" "" "USES" ${ARGN})
    dlavp_target_names(uses ${ARG_USES})
    file(GLOB sources CONFIGURE_DEPENDS *.cpp)
    add_executable(test_${name} ${sources})
    target_link_libraries(test_${name} PRIVATE ${uses} dlavp_harness dlavp_options)
    target_compile_options(test_${name} PRIVATE $<$<CONFIG:Release>:${DLAVP_COLD_FLAGS}>)
    set_target_properties(test_${name} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests" UNITY_BUILD_BATCH_SIZE 0)
    if(DLAVP_SANITIZE)
        set(selection TEST_SPEC "~[slow]~[.]")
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

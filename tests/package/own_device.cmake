# Builds examples/own_device against what is installed in PREFIX, and runs it with the program DLAVP.

function(expect status pattern)
    execute_process(COMMAND ${ARGN} WORKING_DIRECTORY "${FOLDER}"
        RESULT_VARIABLE result OUTPUT_VARIABLE output ERROR_VARIABLE output)
    if(NOT result EQUAL status OR NOT output MATCHES "${pattern}")
        message(FATAL_ERROR "${ARGN}\nended with ${result}, where ${status} and '${pattern}' were expected:\n${output}")
    endif()
endfunction()

file(MAKE_DIRECTORY "${FOLDER}")
expect(0 "dlavp-cc" "${CMAKE_COMMAND}" --install "${BUILD}" --prefix "${PREFIX}" --component sdk)
expect(0 "Generating done" "${CMAKE_COMMAND}" -S "${EXAMPLE}" -B . -G "${GENERATOR}"
    "-DCMAKE_PREFIX_PATH=${PREFIX}" "-DCMAKE_CXX_COMPILER=${COMPILER}")
expect(0 "." "${CMAKE_COMMAND}" --build .)

set(run "${DLAVP}" run copy.yaml --out out)
expect(0 "." ${run})
expect(0 "came back whole" "${CMAKE_COMMAND}" -E cat out/console.txt)

file(WRITE "${FOLDER}/later.cpp" "extern \"C\" const unsigned dlavp_device_dma_engine = 999;\n")
expect(0 "^" "${COMPILER}" -shared -fPIC later.cpp -o later.so)
set(device --set platform.devices.0)
expect(2 "there is no file '.*absent.so'" ${run} ${device}.library=absent.so)
expect(2 "cannot load this device library" ${run} ${device}.library=copy.yaml)
expect(2 "version 999 of the device interface" ${run} ${device}.library=later.so)
expect(2 "no device of type 'dma'" ${run} ${device}.type=dma)
expect(2 "overlaps the timer" ${run} ${device}.base=0x02000800)
expect(2 "overlaps the cores' registers" ${run} ${device}.base=0x0ffffff0)
expect(2 "did you mean 'buffer_bytes'" ${run} ${device}.parameters.bufer_bytes=64)

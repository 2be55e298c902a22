dlavp_library(cpu_host USES bus abi PRIVATE_USES PkgConfig::LIBELF)

# GCC would merge the interpreter's jumps to the next instruction, which are quick only while each is predicted apart.
target_compile_options(dlavp_cpu_host PRIVATE "$<$<CXX_COMPILER_ID:GNU>:-fno-crossjumping;-fno-tree-slp-vectorize>")

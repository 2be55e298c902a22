dlavp_library(core USES arch bus datapath timing support)

# Each layer reads some hundred fields whose places are constants, once their accessors are inlined.
target_compile_options(dlavp_core PRIVATE $<$<CONFIG:Release>:-O3>)

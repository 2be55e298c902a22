dlavp_library(system GLUE USES arch abi cpu_host dram interconnect core rtl)

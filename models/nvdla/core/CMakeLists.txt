dlavp_library(core USES arch bus datapath timing support)

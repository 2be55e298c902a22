dlavp_test(core USES core dram)

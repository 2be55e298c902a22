dlavp_test(dram USES dram)

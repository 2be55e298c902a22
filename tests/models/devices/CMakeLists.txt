dlavp_test(devices USES devices dram)

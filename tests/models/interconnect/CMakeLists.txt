dlavp_test(interconnect USES interconnect dram core cpu_host)

dlavp_test(interconnect USES interconnect devices dram core cpu_host)

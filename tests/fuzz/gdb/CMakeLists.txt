dlavp_fuzzer(gdb USES cpu_host)

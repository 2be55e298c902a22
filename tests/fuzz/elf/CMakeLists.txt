dlavp_fuzzer(elf USES cpu_host)

dlavp_fuzzer(registers USES core)

dlavp_fuzzer(trace USES replay)

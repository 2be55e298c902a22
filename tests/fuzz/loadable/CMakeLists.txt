dlavp_fuzzer(loadable USES inspect)

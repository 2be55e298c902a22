dlavp_fuzzer(inputs USES scenario)

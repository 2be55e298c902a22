dlavp_fuzzer(records USES validate studies platform)

dlavp_fuzzer(records USES validate workbench)

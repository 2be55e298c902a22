dlavp_fuzzer(kernel USES kernel)

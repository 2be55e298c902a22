dlavp_test(soc USES soc)

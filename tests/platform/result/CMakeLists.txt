dlavp_test(result USES result)

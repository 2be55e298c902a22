dlavp_test(validate USES validate support)

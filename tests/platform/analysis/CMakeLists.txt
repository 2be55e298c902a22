dlavp_test(analysis USES analysis)

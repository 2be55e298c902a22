dlavp_test(support USES support)

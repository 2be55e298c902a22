dlavp_test(rtl USES rtl)

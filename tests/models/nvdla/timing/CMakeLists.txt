dlavp_test(timing USES timing)

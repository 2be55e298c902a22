dlavp_test(system USES system)

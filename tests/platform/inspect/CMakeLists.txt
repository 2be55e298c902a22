dlavp_test(inspect USES inspect)

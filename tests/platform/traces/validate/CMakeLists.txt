dlavp_test(validate USES platform support timing validate)

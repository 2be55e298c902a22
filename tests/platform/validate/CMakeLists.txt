dlavp_test(validate USES simulation support timing validate)

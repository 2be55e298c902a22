dlavp_test(match USES match kernel import reference program driver workloads data)
add_dependencies(test_match dlavp)

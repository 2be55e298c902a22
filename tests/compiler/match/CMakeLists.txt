dlavp_test(match USES match kernel import reference program driver simulation data)
add_dependencies(test_match dlavp)
set_target_properties(test_match PROPERTIES UNITY_BUILD ON)

dlavp_test(cli USES result)
add_dependencies(test_cli dlavp)

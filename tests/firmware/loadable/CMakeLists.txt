dlavp_test(loadable USES example_programs inspect)

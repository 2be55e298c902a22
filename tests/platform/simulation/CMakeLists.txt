dlavp_test(simulation USES example_programs simulation)

dlavp_test(workloads USES example_programs platform)

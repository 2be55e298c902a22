dlavp_test(validate USES workloads support timing validate)

dlavp_test(scenario USES scenario)

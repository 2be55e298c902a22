dlavp_test(replay USES replay)

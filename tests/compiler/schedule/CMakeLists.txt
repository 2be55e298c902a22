dlavp_test(schedule USES search check emit datapath)

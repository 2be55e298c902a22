dlavp_test(datapath USES datapath support)

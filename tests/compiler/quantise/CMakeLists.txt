dlavp_test(quantise USES quantise reference datapath)

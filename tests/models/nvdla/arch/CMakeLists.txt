dlavp_test(arch USES arch)

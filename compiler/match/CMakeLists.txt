dlavp_library(match USES network egraph PRIVATE_USES program reference COLD)

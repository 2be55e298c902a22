find_library(LIBCSV csv REQUIRED)
dlavp_library(support USES fmt::fmt PRIVATE_USES Threads::Threads ${LIBCSV})

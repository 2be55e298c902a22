find_library(LIBCSV csv REQUIRED)
dlavp_library(support USES fmt::fmt PRIVATE_USES OpenSSL::Crypto Threads::Threads ${LIBCSV})

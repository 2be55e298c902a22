find_library(LIBCSV csv REQUIRED)
find_library(LIBICU icuuc REQUIRED)
dlavp_library(support USES fmt::fmt PRIVATE_USES OpenSSL::Crypto Threads::Threads ${LIBCSV} ${LIBICU})

dlavp_library(application GLUE USES simulation scenario PRIVATE_USES ZLIB::ZLIB)

dlavp_library(application COLD USES workloads scenario PRIVATE_USES ZLIB::ZLIB)

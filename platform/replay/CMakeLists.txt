dlavp_library(replay USES arch support PRIVATE_USES core dram ZLIB::ZLIB)

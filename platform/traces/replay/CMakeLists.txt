dlavp_library(replay USES arch rtl support PRIVATE_USES dram ZLIB::ZLIB)

dlavp_library(replay COLD USES arch rtl support PRIVATE_USES dram ZLIB::ZLIB)

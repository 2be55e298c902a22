dlavp_test(data USES data ZLIB::ZLIB PkgConfig::LIBZIP PkgConfig::STB)

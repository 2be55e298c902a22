dlavp_library(data USES support PRIVATE_USES ZLIB::ZLIB PkgConfig::LIBZIP PkgConfig::STB PkgConfig::TURBOJPEG)

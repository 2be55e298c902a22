find_library(LIBEXIF exif REQUIRED)
dlavp_library(data USES support
    PRIVATE_USES loadable ZLIB::ZLIB PkgConfig::LIBZIP PkgConfig::STB PkgConfig::TURBOJPEG ${LIBEXIF})

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(ZLIB REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(SQLite3 REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
pkg_check_modules(HIGHWAY REQUIRED IMPORTED_TARGET libhwy)
pkg_check_modules(LIBELF REQUIRED IMPORTED_TARGET libelf)
pkg_check_modules(LIBZIP REQUIRED IMPORTED_TARGET libzip)
pkg_check_modules(STB REQUIRED IMPORTED_TARGET stb)
pkg_check_modules(SYSTEMC REQUIRED IMPORTED_TARGET systemc)

# SystemC checks at link time that its user names the language standard that the library was built with.
set(DLAVP_SYSTEMC_STANDARD 201703L CACHE STRING "The __cplusplus value that the SystemC library was built with")
set_property(TARGET PkgConfig::SYSTEMC APPEND PROPERTY INTERFACE_COMPILE_DEFINITIONS
    SC_CPLUSPLUS=${DLAVP_SYSTEMC_STANDARD} SC_INCLUDE_DYNAMIC_PROCESSES)

find_library(LIBCSV csv REQUIRED)
find_library(LIBICU icuuc REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
list(REMOVE_ITEM sources processes.cpp)
dlavp_library(support SOURCES ${sources} USES fmt::fmt PRIVATE_USES OpenSSL::Crypto Threads::Threads ${LIBCSV} ${LIBICU})

# The model libraries start no process, so they do without cereal.
if(DLAVP_PROGRAM)
    dlavp_library(processes COLD SOURCES processes.cpp USES support cereal::cereal)
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
dlavp_library(rtl COLD USES core PRIVATE_USES ZLIB::ZLIB SOURCES ${sources})
target_link_libraries(dlavp_rtl PRIVATE ${CMAKE_DL_LIBS})

install(DIRECTORY adapter/ DESTINATION "${CMAKE_INSTALL_DATADIR}/dlavp/rtl")

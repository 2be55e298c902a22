dlavp_library(studies COLD USES run report PRIVATE_USES import SQLite::SQLite3 ZLIB::ZLIB)

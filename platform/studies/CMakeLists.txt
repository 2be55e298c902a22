dlavp_library(studies COLD USES run PRIVATE_USES import SQLite::SQLite3)

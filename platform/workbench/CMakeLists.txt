dlavp_library(workbench GLUE USES run PRIVATE_USES import SQLite::SQLite3)

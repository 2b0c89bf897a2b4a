pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)

hopgraph_library(ask
  PUBLIC hopgraph::coordinator
  PRIVATE hopgraph::index absl::strings PkgConfig::RE2)

find_package(simdjson REQUIRED)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)

hopgraph_library(dql
  PUBLIC hopgraph::catalog hopgraph::index
  PRIVATE hopgraph::formats absl::flat_hash_map absl::flat_hash_set PkgConfig::RE2
          simdjson::simdjson)

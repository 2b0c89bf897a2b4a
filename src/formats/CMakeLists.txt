find_package(EXPAT REQUIRED)
find_package(ZLIB REQUIRED)
find_package(simdjson REQUIRED)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)

hopgraph_library(formats
  PUBLIC hopgraph::term
  PRIVATE EXPAT::EXPAT PkgConfig::ZSTD simdjson::simdjson ZLIB::ZLIB)

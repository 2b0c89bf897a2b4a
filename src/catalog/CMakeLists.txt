find_package(Boost 1.81 CONFIG REQUIRED)
pkg_check_modules(CRYPT REQUIRED IMPORTED_TARGET libcrypt)

hopgraph_library(catalog
  PUBLIC hopgraph::index hopgraph::term
  PRIVATE hopgraph::postings Boost::headers PkgConfig::CRYPT)

find_package(OpenSSL REQUIRED)
pkg_check_modules(JWT REQUIRED IMPORTED_TARGET libjwt)

hopgraph_library(access
  PUBLIC hopgraph::cluster
  PRIVATE hopgraph::planner absl::strings OpenSSL::Crypto PkgConfig::JWT)

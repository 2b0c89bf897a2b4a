# Its CMake package would also ask for the libraries of its web server and push client.
pkg_check_modules(PROMETHEUS REQUIRED IMPORTED_TARGET prometheus-cpp-core)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)

hopgraph_library(monitor
  PUBLIC hopgraph::base
  PRIVATE hopgraph::formats PkgConfig::PROMETHEUS PkgConfig::RE2)
set_source_files_properties(process_metrics.cc PROPERTIES
  COMPILE_DEFINITIONS HOPGRAPH_VERSION="${PROJECT_VERSION}")

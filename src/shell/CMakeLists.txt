find_package(simdjson REQUIRED)
pkg_check_modules(EDIT REQUIRED IMPORTED_TARGET libedit)

hopgraph_library(shell PUBLIC hopgraph::cli PRIVATE PkgConfig::EDIT simdjson::simdjson)
# All of it runs at the pace of someone typing.
target_compile_options(hopgraph_shell PRIVATE -O1)

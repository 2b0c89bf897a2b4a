find_package(CLI11 CONFIG REQUIRED)
pkg_check_modules(TOML REQUIRED IMPORTED_TARGET tomlplusplus)
pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET libutf8proc)

hopgraph_library(cli
  PUBLIC hopgraph::client
  PRIVATE hopgraph::analytics hopgraph::channel hopgraph::loader CLI11::CLI11 PkgConfig::TOML
          PkgConfig::UTF8PROC hopgraph::console)
# Parsing arguments is never hot, and CLI11 is slow to optimise.
set_source_files_properties(
  bash_completion.cc command_line.cc option_kinds.cc security_options.cc settings.cc
  PROPERTIES
  COMPILE_OPTIONS -O1
  COMPILE_DEFINITIONS HOPGRAPH_VERSION="${PROJECT_VERSION}")

set(stack_mib 16)
if(HOPGRAPH_SANITIZERS)
  set(stack_mib 64) # Their frames are several times as large.
endif()
set_source_files_properties(process.cc PROPERTIES
  COMPILE_DEFINITIONS HOPGRAPH_STACK_MIB=${stack_mib})

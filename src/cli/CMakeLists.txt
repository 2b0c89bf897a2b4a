find_package(CLI11 CONFIG REQUIRED)
pkg_check_modules(TOML REQUIRED IMPORTED_TARGET tomlplusplus)
pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET libutf8proc)

hopgraph_library(cli
  PUBLIC hopgraph::client
  PRIVATE hopgraph::analytics hopgraph::loader hopgraph::log CLI11::CLI11 PkgConfig::TOML
          PkgConfig::UTF8PROC)
# Parsing arguments is never hot, and CLI11 is slow to optimise.
set_source_files_properties(command_line.cc security_options.cc settings.cc PROPERTIES
  COMPILE_OPTIONS -O1
  COMPILE_DEFINITIONS HOPGRAPH_VERSION="${PROJECT_VERSION}")

add_executable(hopgraph main/main.cc)
set_target_properties(hopgraph PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT HOPGRAPH_SANITIZERS)
  # First among the libraries, so that its malloc is the one that all of them get.
  find_library(MIMALLOC mimalloc REQUIRED)
  target_link_libraries(hopgraph PRIVATE -Wl,--push-state,--no-as-needed,${MIMALLOC},--pop-state)
endif()
target_link_libraries(hopgraph PRIVATE hopgraph::cli)

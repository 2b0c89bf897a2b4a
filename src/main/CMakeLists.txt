add_executable(hopgraph main.cc)
set_target_properties(hopgraph PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT HOPGRAPH_SANITIZERS)
  # First among the libraries, so that its malloc is the one that all of them get.
  find_library(JEMALLOC jemalloc REQUIRED)
  target_link_libraries(hopgraph PRIVATE ${JEMALLOC})
  target_sources(hopgraph PRIVATE allocator.cc)
endif()
target_link_libraries(hopgraph PRIVATE hopgraph::shell absl::synchronization)

find_package(benchmark REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(kernel_benchmarks ${sources})
target_include_directories(kernel_benchmarks PRIVATE ${PROJECT_SOURCE_DIR}/tests/unit)
target_link_libraries(kernel_benchmarks
  PRIVATE hopgraph::dictionary hopgraph::postings hopgraph::storage benchmark::benchmark_main)

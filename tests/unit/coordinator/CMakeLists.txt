hopgraph_test(coordinator hopgraph::coordinator)
target_compile_definitions(coordinator_test PRIVATE HOPGRAPH_CASES="${CMAKE_CURRENT_SOURCE_DIR}/cases")

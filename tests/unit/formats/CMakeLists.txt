hopgraph_test(formats hopgraph::formats)
target_compile_definitions(formats_test PRIVATE HOPGRAPH_TEST_DATA="${PROJECT_SOURCE_DIR}/tests/data")

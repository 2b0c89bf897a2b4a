hopgraph_test(planner hopgraph::planner hopgraph::storage)
# hnswlib locks a graph's points in any order, which is harmless as one thread at a time adds to it.
set_tests_properties(planner PROPERTIES
  ENVIRONMENT_MODIFICATION "TSAN_OPTIONS=string_append: detect_deadlocks=0")

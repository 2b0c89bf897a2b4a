hopgraph_test(planner hopgraph::planner hopgraph::storage)

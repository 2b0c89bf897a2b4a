hopgraph_test(plan hopgraph::plan)

hopgraph_test(base hopgraph::base)

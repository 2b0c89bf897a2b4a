hopgraph_test(monitor hopgraph::monitor)

hopgraph_test(access hopgraph::access)

hopgraph_test(index hopgraph::index)

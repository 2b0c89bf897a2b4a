hopgraph_test(storage hopgraph::storage hopgraph::index)

hopgraph_test(storage hopgraph::storage)

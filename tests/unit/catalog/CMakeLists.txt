hopgraph_test(catalog hopgraph::catalog)

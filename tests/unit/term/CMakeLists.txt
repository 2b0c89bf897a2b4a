hopgraph_test(term hopgraph::term)

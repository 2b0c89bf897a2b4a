hopgraph_test(expr hopgraph::expr)

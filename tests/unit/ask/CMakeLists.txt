hopgraph_test(ask hopgraph::ask)

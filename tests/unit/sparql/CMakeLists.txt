hopgraph_test(sparql hopgraph::sparql)

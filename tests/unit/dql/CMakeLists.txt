hopgraph_test(dql hopgraph::dql)

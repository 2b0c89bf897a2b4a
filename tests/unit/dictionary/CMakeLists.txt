hopgraph_test(dictionary hopgraph::dictionary)

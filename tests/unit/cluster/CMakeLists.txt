hopgraph_test(cluster hopgraph::cluster)

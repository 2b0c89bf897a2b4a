hopgraph_test(loader hopgraph::loader hopgraph::cluster hopgraph::dictionary hopgraph::storage)

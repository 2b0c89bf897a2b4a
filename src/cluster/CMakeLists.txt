hopgraph_library(cluster PUBLIC hopgraph::txn)

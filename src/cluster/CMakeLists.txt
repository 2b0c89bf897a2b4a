hopgraph_library(cluster PUBLIC hopgraph::txn PRIVATE hopgraph::proto_internode)

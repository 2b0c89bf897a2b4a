hopgraph_library(cluster PUBLIC hopgraph::txn PRIVATE hopgraph::exec hopgraph::proto_internode)

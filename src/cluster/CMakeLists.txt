hopgraph_library(cluster PUBLIC hopgraph::txn PRIVATE hopgraph::analytics hopgraph::proto_workers hopgraph::proto_internode)

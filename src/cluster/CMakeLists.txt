hopgraph_library(cluster
  PUBLIC hopgraph::txn
  PRIVATE hopgraph::analytics hopgraph::monitor hopgraph::proto_workers hopgraph::proto_internode
          absl::cord)

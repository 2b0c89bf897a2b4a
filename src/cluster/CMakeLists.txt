hopgraph_library(cluster
  PUBLIC hopgraph::planner hopgraph::txn
  PRIVATE hopgraph::analytics hopgraph::channel hopgraph::monitor hopgraph::proto_workers
          hopgraph::proto_internode absl::cord)

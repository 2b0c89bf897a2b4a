hopgraph_library(coordinator
  PUBLIC hopgraph::cluster hopgraph::dql_write hopgraph::formats hopgraph::planner hopgraph::sparql
  PRIVATE hopgraph::access hopgraph::analytics hopgraph::channel hopgraph::loader hopgraph::monitor)

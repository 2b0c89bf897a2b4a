hopgraph_library(coordinator
  PUBLIC hopgraph::cluster hopgraph::dql_write hopgraph::formats hopgraph::planner hopgraph::sparql
  PRIVATE hopgraph::analytics hopgraph::loader hopgraph::monitor)

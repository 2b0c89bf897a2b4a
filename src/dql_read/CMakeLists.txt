hopgraph_library(dql_read
  PUBLIC hopgraph::catalog hopgraph::dql hopgraph::planner
  PRIVATE hopgraph::index)

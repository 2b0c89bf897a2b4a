hopgraph_library(dql_read PUBLIC hopgraph::catalog hopgraph::planner PRIVATE hopgraph::index)

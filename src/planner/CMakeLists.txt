hopgraph_library(planner PUBLIC hopgraph::exec PRIVATE hopgraph::monitor)

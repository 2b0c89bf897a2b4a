hopgraph_library(planner PUBLIC hopgraph::exec)

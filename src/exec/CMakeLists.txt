hopgraph_library(exec PUBLIC hopgraph::plan hopgraph::storage hopgraph::expr)

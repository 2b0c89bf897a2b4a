hopgraph_library(term PUBLIC hopgraph::base)

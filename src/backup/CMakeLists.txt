hopgraph_library(backup
  PUBLIC hopgraph::cluster
  PRIVATE hopgraph::access hopgraph::coordinator hopgraph::formats hopgraph::loader)

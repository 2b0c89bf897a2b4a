hopgraph_library(coordinator
  PUBLIC hopgraph::cluster hopgraph::formats hopgraph::planner hopgraph::sparql)

hopgraph_library(objects
  PUBLIC hopgraph::access hopgraph::coordinator hopgraph::monitor
  PRIVATE hopgraph::proto_objects)

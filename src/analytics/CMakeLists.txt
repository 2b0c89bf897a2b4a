hopgraph_library(analytics
  PUBLIC hopgraph::algorithms hopgraph::exec
  PRIVATE ${CMAKE_DL_LIBS})

hopgraph_library(analytics
  PUBLIC hopgraph::algorithms hopgraph::exec
  PRIVATE hopgraph::planner ${CMAKE_DL_LIBS})

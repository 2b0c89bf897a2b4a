if(NOT TARGET hopgraph::coordinator)
  return()
endif()
hopgraph_test(client hopgraph::client hopgraph::proto_hopgraph)

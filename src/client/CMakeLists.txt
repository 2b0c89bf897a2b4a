hopgraph_library(client PUBLIC hopgraph::server PRIVATE hopgraph::log hopgraph::proto_hopgraph)

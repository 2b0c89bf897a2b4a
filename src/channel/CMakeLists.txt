hopgraph_library(channel PUBLIC hopgraph::base PRIVATE PkgConfig::GRPC)

find_package(Protobuf REQUIRED)
find_package(ZLIB REQUIRED)
hopgraph_library(channel
  PUBLIC hopgraph::base
  PRIVATE PkgConfig::GRPC protobuf::libprotobuf ZLIB::ZLIB)

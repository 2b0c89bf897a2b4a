pkg_check_modules(LOG_LIBRARIES REQUIRED IMPORTED_TARGET GLOBAL libxxhash libzstd)
hopgraph_library(log
  PUBLIC hopgraph::base
  PRIVATE hopgraph::channel hopgraph::proto_etcd PkgConfig::LOG_LIBRARIES)

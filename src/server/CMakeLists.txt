find_package(Boost 1.81 CONFIG REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(simdjson REQUIRED)
pkg_check_modules(CURL REQUIRED IMPORTED_TARGET libcurl)

hopgraph_library(server
  PUBLIC hopgraph::backup hopgraph::access hopgraph::coordinator hopgraph::cluster hopgraph::formats
         hopgraph::monitor hopgraph::ask
  PRIVATE hopgraph::proto_dgraph hopgraph::proto_hopgraph absl::cord absl::time Boost::headers
          hopgraph::channel hopgraph::objects hopgraph::proto_objects hopgraph::proto_feeds
          hopgraph::proto_live OpenSSL::SSL PkgConfig::CURL simdjson::simdjson
          hopgraph::proto_ask hopgraph::proto_health hopgraph::proto_reflection)

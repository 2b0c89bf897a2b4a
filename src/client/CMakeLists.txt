hopgraph_library(client PUBLIC hopgraph::server
  PRIVATE hopgraph::channel hopgraph::expr hopgraph::proto_ask hopgraph::proto_feeds
          hopgraph::proto_hopgraph)
target_include_directories(hopgraph_client PUBLIC ${PROJECT_SOURCE_DIR}/include)

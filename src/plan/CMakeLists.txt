find_package(cereal REQUIRED)
hopgraph_library(plan PUBLIC hopgraph::index hopgraph::term PRIVATE cereal::cereal)

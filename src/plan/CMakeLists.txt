find_package(cereal REQUIRED)
hopgraph_library(plan PUBLIC hopgraph::term PRIVATE cereal::cereal)

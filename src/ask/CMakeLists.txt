hopgraph_library(ask PUBLIC hopgraph::coordinator PRIVATE hopgraph::index absl::strings)

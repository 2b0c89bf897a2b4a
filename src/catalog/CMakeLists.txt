hopgraph_library(catalog PUBLIC hopgraph::index hopgraph::term PRIVATE hopgraph::postings)

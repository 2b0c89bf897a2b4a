hopgraph_library(catalog PUBLIC hopgraph::term PRIVATE hopgraph::postings)

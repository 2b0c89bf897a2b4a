find_package(hwy REQUIRED)
hopgraph_library(postings PUBLIC hopgraph::term PRIVATE hwy::hwy)

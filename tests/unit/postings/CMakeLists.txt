find_package(hwy REQUIRED)
hopgraph_test(postings hopgraph::postings hwy::hwy)

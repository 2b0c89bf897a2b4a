hopgraph_test(log hopgraph::log hopgraph::term)

hopgraph_library(txn PUBLIC hopgraph::catalog hopgraph::dictionary hopgraph::log hopgraph::storage)

hopgraph_test(txn hopgraph::txn)

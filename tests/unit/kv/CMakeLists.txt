hopgraph_test(kv hopgraph::kv hopgraph::term)

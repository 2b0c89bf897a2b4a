hopgraph_test(client hopgraph::client hopgraph::proto_hopgraph)

hopgraph_test(server hopgraph::server hopgraph::proto_objects)

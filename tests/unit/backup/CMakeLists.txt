hopgraph_test(backup hopgraph::backup hopgraph::exec)

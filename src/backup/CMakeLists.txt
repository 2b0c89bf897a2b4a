hopgraph_library(backup PUBLIC hopgraph::cluster PRIVATE hopgraph::access hopgraph::formats)

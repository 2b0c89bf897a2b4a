hopgraph_library(sparql PUBLIC hopgraph::plan PRIVATE hopgraph::formats)

hopgraph_library(loader
  PUBLIC hopgraph::dql hopgraph::dql_write hopgraph::term
  PRIVATE hopgraph::cluster hopgraph::dictionary hopgraph::formats hopgraph::storage)

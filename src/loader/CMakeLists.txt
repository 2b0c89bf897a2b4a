hopgraph_library(loader
  PUBLIC hopgraph::cluster hopgraph::dql hopgraph::dql_write hopgraph::term
  PRIVATE hopgraph::dictionary hopgraph::formats hopgraph::storage)

find_package(hwy REQUIRED)
hopgraph_library(loader
  PUBLIC hopgraph::dql hopgraph::dql_write hopgraph::term
  PRIVATE hopgraph::cluster hopgraph::dictionary hopgraph::formats hopgraph::storage hwy::hwy_contrib)

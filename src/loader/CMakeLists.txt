find_package(hwy REQUIRED)
hopgraph_library(loader
  PUBLIC hopgraph::term
  PRIVATE hopgraph::cluster hopgraph::dictionary hopgraph::storage hwy::hwy_contrib)

hopgraph_library(dql_write PUBLIC hopgraph::catalog hopgraph::dql hopgraph::dql_read)

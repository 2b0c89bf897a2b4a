find_package(OpenSSL REQUIRED)
hopgraph_library(storage
  PUBLIC hopgraph::catalog hopgraph::kv hopgraph::postings
  PRIVATE hopgraph::index absl::synchronization OpenSSL::Crypto)

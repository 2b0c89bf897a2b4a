find_package(OpenSSL REQUIRED)
hopgraph_library(storage
  PUBLIC hopgraph::catalog hopgraph::kv hopgraph::postings
  PRIVATE hopgraph::index hopgraph::monitor absl::synchronization OpenSSL::Crypto)

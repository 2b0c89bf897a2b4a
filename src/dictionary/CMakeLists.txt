hopgraph_library(dictionary PUBLIC hopgraph::term hopgraph::kv absl::node_hash_map)

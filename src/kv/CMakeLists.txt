find_library(ROCKSDB_LIBRARY rocksdb REQUIRED)
hopgraph_library(kv PUBLIC hopgraph::base PRIVATE ${ROCKSDB_LIBRARY})

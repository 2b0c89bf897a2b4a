#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>

#include "base/byte_stream.h"
#include "base/status.h"
#include "dql/mutation.h"
#include "loader/dgraph_files.h"
#include "loader/load_schema.h"

namespace hopgraph {

// Reads the files of one load, Dgraph's exports or the input of its loaders, on all cores and in
// bounded memory. What it emits fits the schema, has its values in their stored form, and has
// nothing of Dgraph's own features. A blank node's label means the same in every file.
class DgraphReader {
 public:
  // The rows of `edges` are the statements number `order`, `order` + 1 and so on, in a numbering
  // that ascends through the load, with gaps.
  using Emit = std::function<Status(dql::Edges edges, uint64_t order)>;

  struct Options {
    bool new_uids = false;
    bool in_order = false;  // If not, `emit` is called from several threads at once.
    size_t chunk_bytes = 512 << 10;
  };

  // `schema` must outlive the reader.
  DgraphReader(LoadSchema& schema, Options options, Emit emit)
      : schema_(schema), options_(options), emit_(std::move(emit)) {}

  // Returns the number of statements. Faults are reported in the document's order.
  StatusOr<uint64_t> Read(ByteSource& source, const DgraphDocument& document);

 private:
  class Pass;

  LoadSchema& schema_;
  const Options options_;
  const Emit emit_;
  uint64_t bytes_read_ = 0;  // Of all documents.
  std::mutex vector_mutex_;
  std::map<const PredicateSchema*, size_t> vector_sizes_;
};

}  // namespace hopgraph

// The graphs of a store's hnsw indexes. They live in memory alone: the first search of a tablet
// starts its graph, and a background thread builds it and then follows the commits.
//
// A graph is thus at another point in time than a snapshot. A journal names the subjects on which
// the two may differ, and a search returns those besides the nearest of the others.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "base/buffer.h"
#include "catalog/pending_writes.h"
#include "catalog/write_set.h"
#include "index/token_query.h"

namespace hopgraph::storage {

class Tablets;

// Thread-safe.
class VectorIndexes {
 public:
  explicit VectorIndexes(Tablets& tablets) : tablets_(tablets) {}

  // For the store's writer: each commit before it can be read, and then that all so far can be.
  void Note(Namespace space, Timestamp at, const WriteSet& writes);
  void Publish(Timestamp newest);
  // Frees the tablet's graph, if it has one.
  void Drop(Namespace space, NodeId predicate);

  // As StoreView::FindNearest. `pending` may be null.
  std::optional<Buffer<NodeId>> FindNearest(Namespace space, NodeId predicate, Timestamp at,
                                            const PendingWrites* pending,
                                            const NearestQuery& query);

 private:
  struct Index;
  using Key = std::pair<Namespace, NodeId>;

  // Starts an index, and returns null, if there is none with these options.
  std::shared_ptr<Index> FindOrStart(Key key, const GraphOptions& options);
  void Run(const std::stop_token& stop);
  // Brings the graph up to what has been published.
  Status Advance(Index& index, const std::stop_token& stop);

  Tablets& tablets_;

  std::mutex mutex_;  // Guards what follows, and the journals. Taken after a graph's.
  std::condition_variable_any changed_;
  std::map<Key, std::shared_ptr<Index>> indexes_;
  uint64_t noted_ = 0;  // Counts the calls of Note.
  uint64_t published_ = 0;
  Timestamp noted_at_ = 0;
  Timestamp published_at_ = 0;
  std::jthread builder_;  // Starts with the first index. Last, so that it stops first.
};

}  // namespace hopgraph::storage

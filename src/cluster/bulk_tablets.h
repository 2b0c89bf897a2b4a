#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "cluster/storage_calls.h"
#include "cluster/table_calls.h"
#include "storage/tablet_builder.h"
#include "txn/committer.h"

namespace hopgraph {

// The empty tablets that a stage has frozen, and the tables that go straight to their holders.
// Freeze comes first; the rest is thread-safe.
class BulkTablets {
 public:
  // `context` and `calls` must outlive this.
  BulkTablets(RequestContext& context, const StorageCalls& calls, StageId stage)
      : context_(context), calls_(calls), stage_(stage) {}

  // Leaves out the tablets that are not empty, lie apart or have a holder that does not answer.
  Status Freeze(Committer& committer, std::span<const NodeId> predicates);

  // Ascending.
  const std::vector<NodeId>& predicates() const { return predicates_; }
  // For families of one of those. Must not outlive this.
  std::unique_ptr<TabletBuilder> NewBuilder(NodeId predicate);
  // Once every builder has finished, makes sure that each holder has all its tables for good.
  // Harmless to repeat.
  Status Seal();

 private:
  class Upload;

  StatusOr<std::vector<NodeId>> FindEmpty(std::span<const NodeId> predicates);
  ServerList HoldersOf(NodeId predicate) const;
  // Gives the server time to take `bytes` to or from its disk.
  StatusOr<std::string> Call(ServerId server, const TableCall& call, uint64_t bytes = 0);

  RequestContext& context_;
  const StorageCalls& calls_;
  const StageId stage_;
  SnapshotPoint at_;
  std::vector<NodeId> predicates_;

  std::mutex mutex_;  // Guards what follows.
  uint64_t next_table_ = 0;
  std::map<ServerId, uint64_t> tables_;  // How many each holder has been sent, whole or in part.
  bool sealed_ = false;
};

}  // namespace hopgraph

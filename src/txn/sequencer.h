#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <atomic>
#include <chrono>
#include <mutex>
#include <utility>
#include <vector>

#include "catalog/catalog.h"
#include "term/names.h"
#include "txn/committer.h"
#include "txn/group_writer.h"
#include "txn/name_binder.h"
#include "txn/write_history.h"

namespace hopgraph {

// The one writer of the log, for one epoch: it orders commits, binds names and places tablets. What
// it acknowledges is durable in the log and applied to its replica. Thread-safe.
class Sequencer final : public Committer {
 public:
  // `log` and `replica` have caught up, and nothing else may append or apply until Stop. `names`
  // reads the dictionary, wherever that is. All three must outlive the sequencer.
  Sequencer(Log& log, Replica& replica, Names& names, ServerRecord self);

  // Begins the epoch, and admits this server. The first write does this by itself.
  Status Fence();
  // Adds a server to the catalog, or records its new address.
  Status Admit(const ServerRecord& server);
  // Refuses further writes with Unavailable, and waits for those under way.
  void Stop(const Status& reason) { writer_.Stop(reason); }
  Status health() const { return writer_.health(); }

  // Replaces each kName with its kNode, binding those that have no id yet.
  StatusOr<Column> Bind(RequestContext& context, const Column& terms);

  StatusOr<Timestamp> Commit(RequestContext& context, const WriteSet& writes, const ReadSet& reads,
                             Timestamp read_at) override;
  StatusOr<StageId> OpenStage(RequestContext& context) override;
  Status AddPart(RequestContext& context, StageId stage, const WriteSet& writes) override;
  StatusOr<Timestamp> CommitStage(RequestContext& context, StageId stage, uint64_t parts) override;
  void DiscardStage(StageId stage) override;

  // Notes that the owner of a stage is still there.
  void TouchStage(StageId stage);
  // Discards the stages that nobody has touched or added to for `idle`.
  void ExpireStages(std::chrono::milliseconds idle);

 private:
  struct Stage {
    Namespace space = 0;
    uint64_t parts = 0;
    WriteSet clears;
    absl::flat_hash_set<NodeId> predicates;
    RequestContext::Clock::time_point touched;
  };

  // Write, within the epoch, for what is no commit and so has no outcome to be unsure of.
  Status WriteRetriable(const GroupWriter::Options& options, GroupWriter::Add add);
  bool Admitted(const ServerRecord& server) const;
  void AddAdmission(const ServerRecord& server, std::string& group) const;
  void AddPlacements(Namespace space, const WriteSet& writes, std::string& group);

  Replica& replica_;
  Names& names_;
  const ServerRecord self_;
  GroupWriter writer_;
  NameBinder binder_;
  std::atomic<bool> fenced_ = false;

  // Used only by the writer whose turn it is.
  Timestamp timestamp_;
  WriteHistory history_;
  // The tablets placed since the catalog was at `placed_since_`, and the counts that result.
  Catalog::Version placed_since_ = Catalog::kNewest;
  absl::flat_hash_set<std::pair<Namespace, NodeId>> placed_;
  std::vector<size_t> tablet_counts_;

  std::mutex stages_mutex_;
  absl::flat_hash_map<StageId, Stage> stages_;
};

}  // namespace hopgraph

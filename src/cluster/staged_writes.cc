#include "cluster/staged_writes.h"

#include <spdlog/spdlog.h>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <utility>
#include "cluster/bulk_tablets.h"

namespace hopgraph {
namespace {

constexpr size_t kHeldBytes = 256 << 10;
constexpr size_t kHeldParts = 16;

class Stager final : public StagedWrites {
 public:
  Stager(Committer& committer, const StorageCalls& calls, RequestContext& context)
      : committer_(committer), calls_(calls), context_(context) {}
  Stager(const Stager&) = delete;
  Stager& operator=(const Stager&) = delete;
  ~Stager() override {
    if (stage_ != 0 && !(outcome_ && outcome_->ok())) committer_.DiscardStage(stage_);
  }

  Status Add(const WriteSet& writes) override {
    const std::shared_lock adding(commit_mutex_);
    if (outcome_) return FailedPrecondition("these writes were already committed");
    std::unique_lock lock(mutex_);
    HG_RETURN_IF_ERROR(failure_);
    if (stage_ == 0) {
      if (++held_parts_ <= kHeldParts && held_.bytes() + writes.bytes() <= kHeldBytes) {
        return failure_ = Hold(writes);
      }
      HG_RETURN_IF_ERROR(failure_ = Open());
    }
    ++parts_;
    lock.unlock();
    Status status = committer_.AddPart(context_, stage_, writes);
    lock.lock();
    failure_.Update(status);
    return status;
  }

  StatusOr<BulkTablets*> FreezeEmpty(std::span<const NodeId> predicates) override {
    const std::lock_guard lock(commit_mutex_);
    HG_CHECK(!outcome_ && !bulk_);
    HG_RETURN_IF_ERROR(failure_);
    if (stage_ == 0) HG_RETURN_IF_ERROR(failure_ = Open());
    HG_RETURN_IF_ERROR(failure_ =
                           bulk_.emplace(context_, calls_, stage_).Freeze(committer_, predicates));
    return bulk_->predicates().empty() ? nullptr : &*bulk_;
  }

  StatusOr<Timestamp> Commit(const ReadSet& reads, Timestamp read_at) override {
    const std::lock_guard lock(commit_mutex_);
    HG_RETURN_IF_ERROR(failure_);
    if (!outcome_) {
      if (bulk_) HG_RETURN_IF_ERROR(bulk_->Seal());
      outcome_ = stage_ == 0 ? committer_.Commit(context_, held_, reads, read_at)
                             : committer_.CommitStage(context_, stage_, parts_, reads, read_at);
      if (outcome_->ok() && bulk_ && !bulk_->predicates().empty()) {
        spdlog::info("a load has filled {} empty tablets with tables", bulk_->predicates().size());
      }
    }
    return *outcome_;
  }

 private:
  // The caller's text may be gone after Add, and decoding is what makes a deep copy.
  Status Hold(const WriteSet& writes) {
    std::string encoded;
    EncodeWriteSet(writes, encoded);
    ByteReader in(encoded);
    HG_ASSIGN_OR_RETURN(WriteSet copy, DecodeWriteSet(in));
    held_.Then(std::move(copy));
    return OkStatus();
  }

  Status Open() {
    HG_ASSIGN_OR_RETURN(stage_, committer_.OpenStage(context_));
    if (held_.empty()) return OkStatus();
    ++parts_;
    return committer_.AddPart(context_, stage_, std::exchange(held_, {}));
  }

  Committer& committer_;
  const StorageCalls& calls_;
  RequestContext& context_;
  std::shared_mutex commit_mutex_;  // Commit waits for every Add. Taken before mutex_.
  std::optional<StatusOr<Timestamp>> outcome_;
  std::optional<BulkTablets> bulk_;
  std::mutex mutex_;
  WriteSet held_;
  size_t held_parts_ = 0;
  StageId stage_ = 0;
  uint64_t parts_ = 0;
  Status failure_;  // Once a part is lost, nothing may commit.
};

}  // namespace

std::unique_ptr<StagedWrites> MakeStagedWrites(Committer& committer, const StorageCalls& calls,
                                               RequestContext& context) {
  return std::make_unique<Stager>(committer, calls, context);
}

}  // namespace hopgraph

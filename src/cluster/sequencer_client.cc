#include <atomic>
#include <mutex>
#include <set>
#include <thread>

#include "base/clock.h"
#include "cluster/peers.h"
#include "cluster/pending_wire.h"
#include "cluster/rpc.h"
#include "cluster/sequencer_route.h"
#include "cluster/wire.h"
#include "txn/write_check.h"

namespace hopgraph {
namespace {

using namespace std::chrono_literals;
using Clock = RequestContext::Clock;
using Policy = SequencerRoute::Policy;
using internode::Reply;
using internode::SnapshotRequest;
using internode::WriteRequest;

constexpr auto kTouchStagesEvery = 5s;

class GrpcSequencerClient final : public SequencerClient {
 public:
  GrpcSequencerClient(Etcd& etcd, Catalog& catalog, MemoryBudget& budget)
      : catalog_(catalog), budget_(budget), route_(etcd, catalog) {}

  Status Ping() override {
    RequestContext context(budget_);
    const Policy policy{.quick = true, .wait = false};
    // The first try may only find out that the sequencer has changed.
    if (Snapshot(context, policy).ok()) return OkStatus();
    return Snapshot(context, policy).status();
  }

  StatusOr<SnapshotPoint> TakeSnapshot(RequestContext& context) override {
    return Snapshot(context, {.quick = true, .any_node = true});
  }

  // It may wait for one record, and a repeat only wastes an id.
  StatusOr<SnapshotPoint> Begin(RequestContext& context) override {
    return Snapshot(context, {.quick = true, .any_node = true}, SnapshotRequest::BEGIN);
  }

  StatusOr<SnapshotPoint> Resume(RequestContext& context, TransactionId id) override {
    return Snapshot(context, {}, SnapshotRequest::RESUME, id);
  }

  StatusOr<Column> Bind(RequestContext& context, const Column& names) override {
    internode::Request call;
    call.mutable_translate()->set_direction(internode::TranslateRequest::BIND);
    call.mutable_translate()->set_terms(Pack(names));
    HG_ASSIGN_OR_RETURN(const Reply reply, CallInCluster(context, {}, call));
    return UnpackColumn(reply.translate().terms());
  }

  StatusOr<Timestamp> Commit(RequestContext& context, const WriteSet& writes, const ReadSet& reads,
                             Timestamp read_at) override {
    HG_ASSIGN_OR_RETURN(WriteRequest request, Request(WriteRequest::COMMIT, writes));
    SetReads(reads, read_at, request);
    return Write(context, {.commits = true}, request);
  }

  // Never repeated, since a late copy could undo the writes that follow it.
  Status AddWrites(RequestContext& context, TransactionId id, const WriteSet& writes,
                   uint64_t schema_epoch) override {
    const auto add = [&]() -> Status {
      HG_ASSIGN_OR_RETURN(WriteRequest request, Request(WriteRequest::ADD_WRITES, writes));
      request.set_transaction(id);
      request.set_schema_epoch(schema_epoch);
      return Write(context, {.commits = true}, request).status();
    };
    Status status = add();
    if (status.ok() || absl::IsAborted(status)) return status;
    // The request may be past its deadline.
    RequestContext own(budget_, Clock::now() + SequencerRoute::kQuickCallTimeout, context.space());
    if (AbortTransaction(own, id).ok() && absl::IsUnknown(status)) {
      return Aborted("transaction {} lost touch with the sequencer", id);
    }
    return status;
  }

  StatusOr<uint64_t> CommitTransaction(RequestContext& context, TransactionId id,
                                       const WriteSet& last, uint64_t schema_epoch) override {
    HG_ASSIGN_OR_RETURN(WriteRequest request, Request(WriteRequest::COMMIT_TRANSACTION, last));
    request.set_transaction(id);
    request.set_schema_epoch(schema_epoch);
    StatusOr<uint64_t> first = Write(context, {.commits = true}, request);
    if (!absl::IsUnknown(first.status())) return first;
    // A repeat commits nothing twice, and the sequencer or its successor knows how it ended.
    StatusOr<uint64_t> second = Write(context, {.commits = true}, request);
    return second.ok() || absl::IsAborted(second.status()) ? second : first;
  }

  Status AbortTransaction(RequestContext& context, TransactionId id) override {
    WriteRequest request = Request(WriteRequest::ABORT_TRANSACTION);
    request.set_transaction(id);
    return Write(context, {}, request).status();
  }

  StatusOr<NodeId> AllocateNodes(RequestContext& context, uint64_t count,
                                 std::span<const NodeId> chosen) override {
    WriteRequest request = Request(WriteRequest::ALLOCATE_NODES);
    request.set_count(count);
    request.mutable_chosen()->Add(chosen.begin(), chosen.end());
    return Write(context, {}, request);
  }

  StatusOr<std::shared_ptr<const SchemaView>> Alter(RequestContext& context,
                                                    const SchemaChange& change,
                                                    const WriteSet& writes, const ReadSet& reads,
                                                    Timestamp read_at) override {
    HG_ASSIGN_OR_RETURN(WriteRequest request, Request(WriteRequest::ALTER, writes));
    SetReads(reads, read_at, request);
    request.set_schema_change(Pack(change));
    request.set_catalog_version(catalog_.version());
    HG_ASSIGN_OR_RETURN(const uint64_t epoch, Write(context, {.commits = true}, request));
    return catalog_.Schema(context.space(), epoch);
  }

  StatusOr<StageId> OpenStage(RequestContext& context) override {
    WriteRequest request = Request(WriteRequest::OPEN_STAGE);
    HG_ASSIGN_OR_RETURN(const StageId stage, Write(context, {}, request));
    const std::lock_guard lock(mutex_);
    stages_.insert(stage);
    return stage;
  }

  // A part that arrives twice makes the count wrong, and so cannot be committed.
  Status AddPart(RequestContext& context, StageId stage, const WriteSet& writes) override {
    HG_ASSIGN_OR_RETURN(WriteRequest request, Request(WriteRequest::ADD_PART, writes));
    request.set_stage(stage);
    return Write(context, {}, request).status();
  }

  Status Freeze(RequestContext& context, StageId stage, std::span<const NodeId> predicates,
                Timestamp read_at) override {
    WriteRequest request = Request(WriteRequest::FREEZE, stage);
    request.mutable_chosen()->Add(predicates.begin(), predicates.end());
    request.set_read_at(read_at);
    return Write(context, {}, request).status();
  }

  StatusOr<Timestamp> CommitStage(RequestContext& context, StageId stage, uint64_t parts,
                                  const ReadSet& reads, Timestamp read_at) override {
    WriteRequest request = Request(WriteRequest::COMMIT_STAGE, stage);
    request.set_count(parts);
    SetReads(reads, read_at, request);
    StatusOr<Timestamp> outcome = Write(context, {.commits = true}, request);
    Forget(stage);
    return outcome;
  }

  void DiscardStage(StageId stage) override {
    Forget(stage);
    Tell(WriteRequest::DISCARD_STAGE, stage);
  }

  StatusOr<bool> Advance(RequestContext& context, const Order& order) override {
    internode::ManageRequest request;
    internode::ManageRequest::Order& sent = *request.mutable_order();
    sent.set_action(static_cast<uint32_t>(order.action));
    sent.set_predicate(order.predicate);
    if (order.subject) sent.set_subject(*order.subject);
    sent.set_node(order.node);
    sent.set_from(order.from);
    return Manage(context, {}, request);
  }

  UsageCounter& usage() override { return usage_; }

 private:
  StatusOr<bool> Manage(RequestContext& context, const Policy& policy,
                        internode::ManageRequest& request) {
    internode::Request call;
    call.mutable_manage()->Swap(&request);
    HG_ASSIGN_OR_RETURN(const Reply reply, CallInCluster(context, policy, call));
    return reply.manage().done();
  }

  void ReportUsage() {
    internode::ManageRequest request;
    for (const auto& [tablets, queries] : usage_.Take()) {
      internode::ManageRequest::Use& use = *request.add_uses();
      use.set_space(tablets.first.space);
      use.set_first(tablets.first.predicate);
      use.set_second(tablets.second.predicate);
      use.set_queries(queries);
    }
    if (request.uses().empty()) return;
    RequestContext context(budget_);
    Manage(context, {.quick = true, .wait = false}, request).IgnoreError();
  }

  static WriteRequest Request(WriteRequest::Action action, StageId stage = 0) {
    WriteRequest request;
    request.set_action(action);
    request.set_stage(stage);
    return request;
  }

  static StatusOr<WriteRequest> Request(WriteRequest::Action action, const WriteSet& writes) {
    WriteRequest request = Request(action);
    request.set_writes(Pack(writes));
    HG_RETURN_IF_ERROR(CheckWriteSize(request.writes().size()));
    return request;
  }

  static void SetReads(const ReadSet& reads, Timestamp read_at, WriteRequest& request) {
    request.set_reads(Pack(reads));
    request.set_read_at(read_at);
  }

  StatusOr<SnapshotPoint> Snapshot(RequestContext& context, const Policy& policy,
                                   SnapshotRequest::Action action = SnapshotRequest::TAKE,
                                   TransactionId id = 0) {
    internode::Request call;
    SnapshotRequest& request = *call.mutable_snapshot();
    request.set_action(action);
    request.set_transaction(id);
    call.mutable_header()->set_space(context.space());
    call.mutable_header()->set_incarnation(incarnation_);
    while (true) {
      request.set_catalog_version(catalog_.version());
      HG_ASSIGN_OR_RETURN(const Reply answer, route_.Call(context, policy, call));
      const internode::SnapshotReply& reply = answer.snapshot();
      incarnation_ = reply.incarnation();
      HG_RETURN_IF_ERROR(catalog_.Apply(request.catalog_version(), reply.catalog_changes()));
      SnapshotPoint point{reply.timestamp(), reply.id_limit(), reply.catalog_version(),
                          reply.uid_count(), reply.transaction()};
      if (!reply.has_pending()) return point;
      internode::WantedLayers missing;
      HG_ASSIGN_OR_RETURN(point.writes, UnpackPending(reply.pending(), layers_, missing));
      if (point.writes) return point;
      WantMore(missing, *request.mutable_wanted());
    }
  }

  // Ids mean something only within one cluster, so every write names it.
  StatusOr<Reply> CallInCluster(RequestContext& context, const Policy& policy,
                                internode::Request& call) {
    if (incarnation_ == 0) HG_RETURN_IF_ERROR(TakeSnapshot(context).status());
    call.mutable_header()->set_space(context.space());
    call.mutable_header()->set_incarnation(incarnation_);
    return route_.Call(context, policy, call);
  }

  StatusOr<uint64_t> Write(RequestContext& context, const Policy& policy, WriteRequest& request) {
    internode::Request call;
    call.mutable_write()->Swap(&request);
    const StatusOr<Reply> answer = CallInCluster(context, policy, call);
    call.mutable_write()->Swap(&request);
    // The cause may be a schema that this process has not heard of.
    if (absl::IsAborted(answer.status())) {
      Snapshot(context, {.quick = true, .wait = false}).IgnoreError();
    }
    HG_RETURN_IF_ERROR(answer.status());
    const internode::WriteReply& reply = answer->write();
    if (!reply.catalog_changes().empty()) {
      HG_RETURN_IF_ERROR(catalog_.Apply(request.catalog_version(), reply.catalog_changes()));
    }
    return reply.result();
  }

  void Tell(WriteRequest::Action action, StageId stage) {
    RequestContext context(budget_);
    WriteRequest request = Request(action, stage);
    Write(context, {.quick = true, .wait = false}, request).IgnoreError();
  }

  void Forget(StageId stage) {
    const std::lock_guard lock(mutex_);
    stages_.erase(stage);
  }

  void KeepInTouch(const std::stop_token& stop) {
    while (Pause(stop, kTouchStagesEvery)) {
      std::unique_lock lock(mutex_);
      const std::set<StageId> stages = stages_;
      lock.unlock();
      for (const StageId stage : stages) Tell(WriteRequest::TOUCH_STAGE, stage);
      ReportUsage();
    }
  }

  Catalog& catalog_;
  MemoryBudget& budget_;
  SequencerRoute route_;
  LayerCache layers_{budget_};
  UsageCounter usage_;
  std::atomic<uint64_t> incarnation_ = 0;
  std::mutex mutex_;  // Guards stages_.
  std::set<StageId> stages_;
  std::jthread toucher_{[this](const std::stop_token& stop) { KeepInTouch(stop); }};
};

}  // namespace

std::unique_ptr<SequencerClient> SequencerClient::Make(Etcd& etcd, Catalog& catalog,
                                                       MemoryBudget& budget) {
  return std::make_unique<GrpcSequencerClient>(etcd, catalog, budget);
}

}  // namespace hopgraph

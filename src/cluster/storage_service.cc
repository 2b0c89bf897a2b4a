#include "cluster/storage_service.h"

#include <atomic>

#include "cluster/cancellation_watch.h"
#include "cluster/piece_calls.h"
#include "cluster/placed_names.h"
#include "cluster/rpc.h"
#include "cluster/wire.h"
#include "exec/serve_hop.h"

namespace hopgraph {
namespace {

using internode::HopMessage;
using internode::TranslateRequest;
using internode::WriteRequest;
using HopStream = grpc::ServerReaderWriter<HopMessage, HopMessage>;

// Errors travel in trailers, which gRPC limits to 8 kB, escapes included.
constexpr size_t kMaxErrorBytes = 2000;
constexpr std::chrono::milliseconds kWaitForOverdueCommit{750};

struct HopCounters {
  std::atomic<uint64_t> calls = 0;
  std::atomic<uint64_t> bytes_in = 0;
  std::atomic<uint64_t> bytes_out = 0;
};

class ServedStream final : public MessageStream {
 public:
  ServedStream(HopStream& stream, std::string first, HopCounters& counters)
      : stream_(stream), counters_(counters) {
    incoming_.set_payload(std::move(first));
  }

  bool Read(std::string& message) override {
    if (!std::exchange(first_, false) && !stream_.Read(&incoming_)) return false;
    message.swap(*incoming_.mutable_payload());
    counters_.bytes_in += message.size();
    return true;
  }

  bool Write(std::string message, bool /*last*/) override {
    counters_.bytes_out += message.size();
    HopMessage outgoing;
    outgoing.set_payload(std::move(message));
    return stream_.Write(outgoing);
  }

 private:
  HopStream& stream_;
  HopCounters& counters_;
  HopMessage incoming_;
  bool first_ = true;
};

RequestContext::Clock::time_point DeadlineOf(const grpc::ServerContext& call) {
  if (call.deadline() == std::chrono::system_clock::time_point::max()) {
    return RequestContext::Clock::time_point::max();
  }
  return RequestContext::Clock::now() + (call.deadline() - std::chrono::system_clock::now());
}

StatusOr<uint64_t> Sequence(RequestContext& context, Sequencer& sequencer,
                            const WriteRequest& request) {
  WriteSet writes;
  if (!request.writes().empty()) {
    HG_ASSIGN_OR_RETURN(writes, UnpackWrites(request.writes()));
  }
  ReadSet reads;
  if (!request.reads().empty()) {
    HG_ASSIGN_OR_RETURN(reads, UnpackReads(request.reads()));
  }
  const TransactionId id = request.transaction();
  switch (request.action()) {
    case WriteRequest::COMMIT:
      return sequencer.Commit(context, writes, reads, request.read_at());
    case WriteRequest::OPEN_STAGE:
      return sequencer.OpenStage(context);
    case WriteRequest::ADD_PART:
      HG_RETURN_IF_ERROR(sequencer.AddPart(context, request.stage(), writes));
      return 0;
    case WriteRequest::TOUCH_STAGE:
      sequencer.TouchStage(request.stage());
      return 0;
    case WriteRequest::COMMIT_STAGE:
      return sequencer.CommitStage(context, request.stage(), request.count(), reads,
                                   request.read_at());
    case WriteRequest::DISCARD_STAGE:
      sequencer.DiscardStage(request.stage());
      return 0;
    case WriteRequest::ADD_WRITES:
      HG_RETURN_IF_ERROR(sequencer.AddWrites(context, id, writes, request.schema_epoch()));
      return 0;
    case WriteRequest::COMMIT_TRANSACTION:
      return sequencer.CommitTransaction(context, id, writes, request.schema_epoch());
    case WriteRequest::ABORT_TRANSACTION:
      HG_RETURN_IF_ERROR(sequencer.AbortTransaction(context, id));
      return 0;
    case WriteRequest::ALLOCATE_NODES:
      return sequencer.AllocateNodes(
          context, request.count(),
          std::span<const NodeId>(request.chosen().data(), request.chosen().size()));
    case WriteRequest::ALTER: {
      HG_ASSIGN_OR_RETURN(const SchemaChange change, UnpackSchemaChange(request.schema_change()));
      HG_ASSIGN_OR_RETURN(const auto schema,
                          sequencer.Alter(context, change, writes, reads, request.read_at()));
      return schema->epoch();
    }
    default:
      return InvalidArgument("this release of hopgraph does not know that kind of write");
  }
}

StatusOr<SnapshotPoint> OpenSnapshot(RequestContext& context, StorageNode& node,
                                     const internode::SnapshotRequest& request) {
  using internode::SnapshotRequest;
  const StatusOr<std::shared_ptr<Sequencer>> sequencer = node.sequencer();
  if (sequencer.ok()) {
    // If the commit is stuck, this node may be cut off from etcd, and another has to answer.
    RequestContext brief(context.budget(), RequestContext::Clock::now() + kWaitForOverdueCommit);
    if (!(*sequencer)->AwaitOverdue(brief).ok()) return Unavailable("it is waiting for the log");
    if (request.action() == SnapshotRequest::BEGIN) return (*sequencer)->Begin(context);
    if (request.action() == SnapshotRequest::TAKE) return (*sequencer)->Now(context.space());
    return (*sequencer)->Resume(context, request.transaction());
  }
  if (!request.from_any_node()) return sequencer.status();
  HG_ASSIGN_OR_RETURN(SnapshotPoint point, node.SnapshotFromLog(context));
  if (request.action() == SnapshotRequest::BEGIN) {
    if (point.timestamp == 0) return sequencer.status();
    point.transaction = PublicTimestamp(point.timestamp);
  }
  return point;
}

class StorageService final : public internode::Storage::Service {
 public:
  StorageService(StorageNode& node, MemoryBudget& budget) : node_(node), budget_(budget) {}

  grpc::Status Hop(grpc::ServerContext* call, HopStream* stream) override {
    ++hops_.calls;
    HopMessage first;
    if (!stream->Read(&first)) return grpc::Status::CANCELLED;
    const internode::Header& header = first.header();
    return Serve(*call, header, [&](RequestContext& context) -> Status {
      std::shared_ptr<const WriteSet> pending;
      if (!first.pending_writes().empty()) {
        hops_.bytes_in += first.pending_writes().size();
        HG_ASSIGN_OR_RETURN(WriteSet writes, UnpackWrites(first.pending_writes()));
        pending = std::make_shared<const WriteSet>(std::move(writes));
      }
      HG_ASSIGN_OR_RETURN(ViewScope scope, ScopeOf(node_.replica(), header));
      const std::unique_ptr<StoreView> view = node_.replica().store().View(
          header.space(), header.timestamp(), std::move(pending), std::move(scope));
      ServedStream messages(*stream, std::move(*first.mutable_payload()), hops_);
      return ServeHop(context, *view, node_.names(), header.id_limit(), messages);
    });
  }

  grpc::Status Translate(grpc::ServerContext* call, const TranslateRequest* request,
                         internode::TranslateReply* reply) override {
    return Serve(*call, request->header(), [&](RequestContext& context) -> Status {
      HG_ASSIGN_OR_RETURN(const Column terms, Translate(context, *request));
      reply->set_terms(Pack(terms));
      return OkStatus();
    });
  }

  grpc::Status Statistics(grpc::ServerContext* call, const internode::StatisticsRequest* request,
                          internode::StatisticsReply* reply) override {
    return Serve(*call, request->header(), [&](RequestContext& context) -> Status {
      for (const NodeId predicate : request->predicates()) {
        HG_ASSIGN_OR_RETURN(const auto statistics,
                            node_.replica().store().Statistics(context.space(), predicate));
        reply->add_tablets(Pack(*statistics));
      }
      return OkStatus();
    });
  }

  grpc::Status Report(grpc::ServerContext* call, const internode::ReportRequest* request,
                      internode::ReportReply* reply) override {
    return Serve(*call, request->header(), [&](RequestContext& context) {
      reply->set_sequencer(node_.sequencer().ok());
      reply->set_applied(node_.replica().progress().timestamp);
      reply->set_hop_calls(hops_.calls);
      reply->set_hop_bytes_in(hops_.bytes_in);
      reply->set_hop_bytes_out(hops_.bytes_out);
      for (const IndexBuild& build : node_.replica().IndexBuilds(context.space())) {
        internode::IndexBuild& out = *reply->add_index_builds();
        out.set_predicate(build.predicate);
        out.set_tokenizer(static_cast<uint32_t>(build.tokenizer));
        out.set_fraction(build.fraction);
        out.set_complete(build.complete);
      }
      reply->set_damaged(!node_.database().damage().ok());
      return ReportPieces(node_.replica(), request->measure(), *reply);
    });
  }

  grpc::Status Ping(grpc::ServerContext* call, const internode::Header* request,
                    internode::Header* /*reply*/) override {
    return Serve(*call, *request, [](RequestContext&) { return OkStatus(); });
  }

  grpc::Status ReadChunk(grpc::ServerContext* call, const internode::ChunkRequest* request,
                         internode::ChunkReply* reply) override {
    return Serve(*call, request->header(), [&](RequestContext&) -> Status {
      HG_ASSIGN_OR_RETURN(PieceChunk chunk, ReadOwnChunk(node_.replica(), *request));
      WriteSet writes;
      writes.tablets[request->subjects().predicate()] = std::move(chunk.statements);
      reply->set_last(chunk.last);
      reply->set_writes(Pack(writes));
      reply->set_names(Pack(chunk.names));
      return OkStatus();
    });
  }

  grpc::Status HashPieces(grpc::ServerContext* call, const internode::Header* request,
                          internode::HashReply* reply) override {
    return Serve(*call, *request, [&](RequestContext& context) -> Status {
      const Replica& replica = node_.replica();
      for (const TabletPiece& piece : replica.catalog().AllPieces(PlacementOf(*request))) {
        if (piece.tablet.space != context.space()) continue;
        if (!replica.catalog().IsMember(piece.holders, replica.id())) continue;
        const StatusOr<PieceHash> hash = HashOwnPiece(context, replica, *request, piece);
        if (absl::IsAborted(hash.status())) continue;  // Its names have moved on.
        HG_RETURN_IF_ERROR(hash.status());
        internode::HashReply::Hashed& hashed = *reply->add_pieces();
        SetPiece(piece.tablet, piece.subjects, *hashed.mutable_piece());
        hashed.set_statements(hash->statements);
        hashed.set_hash(hash->hash);
        for (uint32_t i = 0; i < hash->indexes.size(); ++i) {
          if (const auto index = hash->indexes[i]) (*hashed.mutable_indexes())[i] = *index;
        }
      }
      return node_.database().Scrub();
    });
  }

  grpc::Status Manage(grpc::ServerContext* call, const internode::ManageRequest* request,
                      internode::ManageReply* reply) override {
    return Serve(*call, request->header(), [&](RequestContext& context) -> Status {
      HG_ASSIGN_OR_RETURN(const std::shared_ptr<Steward> steward, node_.steward());
      Usage usage;
      for (const auto& use : request->uses()) {
        usage[{{use.space(), use.first()}, {use.space(), use.second()}}] = use.queries();
      }
      steward->AddUsage(usage);
      if (!request->has_order()) return OkStatus();
      const internode::ManageRequest::Order& sent = request->order();
      const Order order{static_cast<Order::Action>(sent.action()), sent.predicate(),
                        sent.has_subject() ? std::optional(sent.subject()) : std::nullopt,
                        sent.node(), sent.from()};
      HG_ASSIGN_OR_RETURN(const bool done, steward->Advance(context.space(), order));
      reply->set_done(done);
      return OkStatus();
    });
  }

  grpc::Status Snapshot(grpc::ServerContext* call, const internode::SnapshotRequest* request,
                        internode::SnapshotReply* reply) override {
    return Serve(*call, request->header(), [&](RequestContext& context) -> Status {
      HG_ASSIGN_OR_RETURN(const SnapshotPoint now, OpenSnapshot(context, node_, *request));
      reply->set_sequencer(node_.sequencer_address());
      reply->set_incarnation(node_.replica().progress().position.incarnation);
      reply->set_timestamp(now.timestamp);
      reply->set_id_limit(now.id_limit);
      reply->set_uid_count(now.uid_count);
      reply->set_transaction(now.transaction);
      if (now.writes) reply->set_writes(Pack(*now.writes));
      reply->set_catalog_version(now.catalog_version);
      reply->set_catalog_changes(
          node_.replica().catalog().Changes(request->catalog_version(), now.catalog_version));
      return OkStatus();
    });
  }

  grpc::Status Write(grpc::ServerContext* call, const WriteRequest* request,
                     internode::WriteReply* reply) override {
    return Serve(*call, request->header(), [&](RequestContext& context) -> Status {
      HG_ASSIGN_OR_RETURN(const std::shared_ptr<Sequencer> sequencer, node_.sequencer());
      HG_ASSIGN_OR_RETURN(const uint64_t result, Sequence(context, *sequencer, *request));
      reply->set_result(result);
      if (request->action() == WriteRequest::ALTER) {
        reply->set_catalog_changes(
            node_.replica().catalog().Changes(request->catalog_version(), result));
      }
      return OkStatus();
    });
  }

 private:
  StatusOr<Column> Translate(RequestContext& context, const TranslateRequest& request) {
    HG_ASSIGN_OR_RETURN(const Column terms, UnpackColumn(request.terms()));
    if (request.direction() == TranslateRequest::BIND) {
      HG_ASSIGN_OR_RETURN(const std::shared_ptr<Sequencer> sequencer, node_.sequencer());
      return sequencer->Bind(context, terms);
    }
    const internode::Header& header = request.header();
    const SubjectRanges ids = node_.replica().catalog().SubjectsOf(
        {context.space(), kDictionary}, header.replica_set(), {header.catalog_version()});
    StatusOr<Column> result;
    HG_RETURN_IF_ERROR(ReadOwnNames(node_.replica(), context.space(), ids, [&](Names& names) {
      result = request.direction() == TranslateRequest::TO_NAMES
                   ? names.ToNames(context, terms)
                   : names.ToIds(context, terms, header.id_limit());
      return result.status();
    }));
    return result;
  }

  grpc::Status Serve(grpc::ServerContext& call, const internode::Header& header,
                     absl::FunctionRef<Status(RequestContext&)> handle) {
    RequestContext context(budget_, DeadlineOf(call), header.space());
    const CancellationWatch::Scope watched(watch_, context, [&] { return call.IsCancelled(); });
    Status status = Admit(context, header);
    if (status.ok()) status = handle(context);
    if (!status.ok() || context.total_calls() > 0) {
      call.AddTrailingMetadata(kCallsTrailer, std::to_string(context.total_calls()));
    }
    return {static_cast<grpc::StatusCode>(status.code()),
            std::string(Message(status).substr(0, kMaxErrorBytes))};
  }

  Status Admit(const RequestContext& context, const internode::Header& header) const {
    if (const Status health = node_.health(); !health.ok()) {
      return Unavailable("{}", Message(health));
    }
    if (header.server_token() != 0 && header.server_token() != node_.token()) {
      return Unavailable("the process at that address has another data folder");
    }
    const uint64_t incarnation = node_.replica().progress().position.incarnation;
    if (header.incarnation() != 0 && incarnation != 0 && header.incarnation() != incarnation) {
      return FailedPrecondition(
          "etcd now holds another cluster than the one this coordinator has served; restart the "
          "coordinator");
    }
    return node_.replica().Await(context, header.timestamp(), header.id_limit(),
                                 header.catalog_version());
  }

  StorageNode& node_;
  MemoryBudget& budget_;
  CancellationWatch watch_;
  HopCounters hops_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeStorageService(StorageNode& node, MemoryBudget& budget) {
  return std::make_unique<StorageService>(node, budget);
}

}  // namespace hopgraph

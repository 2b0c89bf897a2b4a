#include "cluster/storage_service.h"

#include <atomic>

#include "cluster/archive.h"
#include "cluster/pending_wire.h"
#include "cluster/piece_calls.h"
#include "cluster/placed_names.h"
#include "cluster/rpc.h"
#include "cluster/table_calls.h"
#include "cluster/wire.h"
#include "exec/serve_hop.h"

namespace hopgraph {
namespace {

using internode::Header;
using internode::Request;
using internode::TranslateRequest;
using internode::WriteRequest;

constexpr std::chrono::milliseconds kWaitForOverdueCommit{750};

struct HopCounters {
  std::atomic<uint64_t> calls = 0;
  std::atomic<uint64_t> bytes_in = 0;
  std::atomic<uint64_t> bytes_out = 0;
};

class CountedStream final : public MessageStream {
 public:
  CountedStream(MessageStream& stream, HopCounters& counters)
      : stream_(stream), counters_(counters) {}

  bool Read(std::string& message) override {
    if (!stream_.Read(message)) return false;
    counters_.bytes_in += message.size();
    return true;
  }

  bool Write(std::string message, bool last) override {
    counters_.bytes_out += message.size();
    return stream_.Write(std::move(message), last);
  }

 private:
  MessageStream& stream_;
  HopCounters& counters_;
};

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
    case WriteRequest::FREEZE:
      HG_RETURN_IF_ERROR(sequencer.Freeze(
          context, request.stage(),
          std::span<const NodeId>(request.chosen().data(), request.chosen().size()),
          request.read_at()));
      return 0;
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
    point.transaction = node.NewTransactionId(point.timestamp);
  }
  return point;
}

class StorageService final : public CallHandler {
 public:
  StorageService(StorageNode& node, MemoryBudget& budget) : node_(node), layers_(budget) {}

  Status Answer(RequestContext& context, const Request& request, MessageStream& hop,
                internode::Reply& reply) override {
    const Header& header = request.header();
    HG_RETURN_IF_ERROR(Admit(context, header));
    switch (request.call_case()) {
      case Request::kHop:
        return Hop(context, header, request.hop(), hop, reply);
      case Request::kTranslate:
        return Translate(context, header, request.translate(), *reply.mutable_translate());
      case Request::kStatistics:
        return Statistics(context, request.statistics(), *reply.mutable_statistics());
      case Request::kReport:
        return Report(context, request.report(), *reply.mutable_report());
      case Request::kChunk:
        return ReadChunk(header, request.chunk(), *reply.mutable_chunk());
      case Request::kHash:
        return HashPieces(context, header, *reply.mutable_hash());
      case Request::kSnapshot:
        return Snapshot(context, request.snapshot(), *reply.mutable_snapshot());
      case Request::kWrite:
        return Write(context, request.write(), *reply.mutable_write());
      case Request::kManage:
        return Manage(context, request.manage(), *reply.mutable_manage());
      case Request::kTables: {
        HG_ASSIGN_OR_RETURN(*reply.mutable_tables(),
                            AnswerTableCall(context, node_.replica(), request.tables()));
        return OkStatus();
      }
      case Request::kArchive: {
        HG_ASSIGN_OR_RETURN(*reply.mutable_archive(),
                            AnswerArchiveCall(context, node_.replica(), request.archive()));
        return OkStatus();
      }
      case Request::kPing:
        return OkStatus();
      case Request::CALL_NOT_SET:
        break;
    }
    return InvalidArgument("this release of hopgraph does not know that kind of call");
  }

 private:
  Status Hop(RequestContext& context, const Header& header, const internode::HopRequest& request,
             MessageStream& stream, internode::Reply& reply) {
    ++hops_.calls;
    std::shared_ptr<const PendingWrites> pending;
    if (request.has_pending()) {
      hops_.bytes_in += request.pending().ByteSizeLong();
      HG_ASSIGN_OR_RETURN(pending,
                          UnpackPending(request.pending(), layers_, *reply.mutable_wanted()));
      if (!pending) return OkStatus();
      reply.clear_wanted();
    }
    HG_ASSIGN_OR_RETURN(ViewScope scope, ScopeOf(node_.replica(), header));
    const std::unique_ptr<StoreView> view = node_.replica().store().View(
        header.space(), header.timestamp(), std::move(pending), std::move(scope));
    CountedStream counted(stream, hops_);
    return ServeHop(context, *view, node_.names(), header.id_limit(), counted);
  }

  Status Translate(RequestContext& context, const Header& header, const TranslateRequest& request,
                   internode::TranslateReply& reply) {
    HG_ASSIGN_OR_RETURN(const Column terms, Translated(context, header, request));
    reply.set_terms(Pack(terms));
    return OkStatus();
  }

  Status Statistics(RequestContext& context, const internode::StatisticsRequest& request,
                    internode::StatisticsReply& reply) {
    for (const NodeId predicate : request.predicates()) {
      HG_ASSIGN_OR_RETURN(const auto statistics,
                          node_.replica().store().Statistics(context.space(), predicate));
      reply.add_tablets(Pack(*statistics));
    }
    return OkStatus();
  }

  Status Report(RequestContext& context, const internode::ReportRequest& request,
                internode::ReportReply& reply) {
    reply.set_sequencer(node_.sequencer().ok());
    reply.set_applied(node_.replica().progress().timestamp);
    reply.set_hop_calls(hops_.calls);
    reply.set_hop_bytes_in(hops_.bytes_in);
    reply.set_hop_bytes_out(hops_.bytes_out);
    for (const IndexBuild& build : node_.replica().IndexBuilds(context.space())) {
      internode::IndexBuild& out = *reply.add_index_builds();
      out.set_predicate(build.predicate);
      out.set_tokenizer(static_cast<uint32_t>(build.tokenizer));
      out.set_fraction(build.fraction);
      out.set_complete(build.complete);
    }
    reply.set_wants_tick(node_.WantsTick());
    reply.set_damaged(!node_.database().damage().ok());
    return ReportPieces(node_.replica(), request.measure(), reply);
  }

  Status ReadChunk(const Header& header, const internode::ChunkRequest& request,
                   internode::ChunkReply& reply) {
    HG_ASSIGN_OR_RETURN(PieceChunk chunk, ReadOwnChunk(node_.replica(), header, request));
    WriteSet writes;
    writes.tablets[request.subjects().predicate()] = std::move(chunk.statements);
    reply.set_last(chunk.last);
    reply.set_writes(Pack(writes));
    reply.set_names(Pack(chunk.names));
    return OkStatus();
  }

  Status HashPieces(RequestContext& context, const Header& header, internode::HashReply& reply) {
    const Replica& replica = node_.replica();
    for (const TabletPiece& piece : replica.catalog().AllPieces(PlacementOf(header))) {
      if (piece.tablet.space != context.space()) continue;
      if (!replica.catalog().IsMember(piece.holders, replica.id())) continue;
      const StatusOr<PieceHash> hash = HashOwnPiece(context, replica, header, piece);
      if (absl::IsAborted(hash.status())) continue;  // Its names have moved on.
      HG_RETURN_IF_ERROR(hash.status());
      internode::HashReply::Hashed& hashed = *reply.add_pieces();
      SetPiece(piece.tablet, piece.subjects, *hashed.mutable_piece());
      hashed.set_statements(hash->statements);
      hashed.set_hash(hash->hash);
      for (uint32_t i = 0; i < hash->indexes.size(); ++i) {
        if (const auto index = hash->indexes[i]) (*hashed.mutable_indexes())[i] = *index;
      }
    }
    return node_.database().Scrub();
  }

  Status Manage(RequestContext& context, const internode::ManageRequest& request,
                internode::ManageReply& reply) {
    HG_ASSIGN_OR_RETURN(const std::shared_ptr<Steward> steward, node_.steward());
    Usage usage;
    for (const auto& use : request.uses()) {
      usage[{{use.space(), use.first()}, {use.space(), use.second()}}] = use.queries();
    }
    steward->AddUsage(usage);
    if (!request.has_order()) return OkStatus();
    const internode::ManageRequest::Order& sent = request.order();
    const Order order{static_cast<Order::Action>(sent.action()), sent.predicate(),
                      sent.has_subject() ? std::optional(sent.subject()) : std::nullopt,
                      sent.node(), sent.from()};
    HG_ASSIGN_OR_RETURN(const bool done, steward->Advance(context.space(), order));
    reply.set_done(done);
    return OkStatus();
  }

  Status Snapshot(RequestContext& context, const internode::SnapshotRequest& request,
                  internode::SnapshotReply& reply) {
    HG_ASSIGN_OR_RETURN(const SnapshotPoint now, OpenSnapshot(context, node_, request));
    reply.set_sequencer(node_.sequencer_address());
    reply.set_incarnation(node_.incarnation());
    reply.set_timestamp(now.timestamp);
    reply.set_id_limit(now.id_limit);
    reply.set_uid_count(now.uid_count);
    reply.set_transaction(now.transaction);
    if (now.writes) *reply.mutable_pending() = PackPending(*now.writes, request.wanted());
    reply.set_catalog_version(now.catalog_version);
    reply.set_catalog_changes(
        node_.replica().catalog().Changes(request.catalog_version(), now.catalog_version));
    return OkStatus();
  }

  Status Write(RequestContext& context, const WriteRequest& request, internode::WriteReply& reply) {
    HG_ASSIGN_OR_RETURN(const std::shared_ptr<Sequencer> sequencer, node_.sequencer());
    HG_ASSIGN_OR_RETURN(const uint64_t result, Sequence(context, *sequencer, request));
    reply.set_result(result);
    if (request.action() == WriteRequest::ALTER) {
      reply.set_catalog_changes(
          node_.replica().catalog().Changes(request.catalog_version(), result));
    }
    return OkStatus();
  }

  StatusOr<Column> Translated(RequestContext& context, const Header& header,
                              const TranslateRequest& request) {
    HG_ASSIGN_OR_RETURN(const Column terms, UnpackColumn(request.terms()));
    if (request.direction() == TranslateRequest::BIND) {
      HG_ASSIGN_OR_RETURN(const std::shared_ptr<Sequencer> sequencer, node_.sequencer());
      return sequencer->Bind(context, terms);
    }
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

  Status Admit(const RequestContext& context, const Header& header) const {
    if (const Status health = node_.health(); !health.ok()) {
      return Unavailable("{}", Message(health));
    }
    if (header.server_token() != 0 && header.server_token() != node_.token()) {
      return Unavailable("the process at that address has another data folder");
    }
    const uint64_t incarnation = node_.incarnation();
    if (header.incarnation() != 0 && incarnation != 0 && header.incarnation() != incarnation) {
      return FailedPrecondition(
          "etcd has been recovered, or holds another cluster than the one this coordinator has "
          "served; restart the coordinator");
    }
    return node_.replica().Await(context, header.timestamp(), header.id_limit(),
                                 header.catalog_version());
  }

  StorageNode& node_;
  HopCounters hops_;
  LayerCache layers_;
};

}  // namespace

std::unique_ptr<CallHandler> MakeStorageService(StorageNode& node, MemoryBudget& budget) {
  return std::make_unique<StorageService>(node, budget);
}

}  // namespace hopgraph

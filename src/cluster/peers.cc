#include "cluster/peers.h"

#include <future>

#include "cluster/hedged_call.h"
#include "cluster/hop_calls.h"
#include "cluster/wire.h"

namespace hopgraph {
namespace {

using namespace std::chrono_literals;
using internode::TranslateRequest;

void AddressRead(const RequestContext& context, ReplicaSet set, const SnapshotPoint& at,
                 internode::Header& header) {
  header.set_space(context.space());
  header.set_timestamp(at.timestamp);
  header.set_id_limit(at.id_limit);
  header.set_catalog_version(at.catalog_version);
  header.set_replica_set(set);
}

void ReadReport(const internode::ReportReply& reply, Namespace space, NodeReport& report) {
  ServerStatus& status = report.status;
  status.sequencer = reply.sequencer();
  status.damaged = reply.damaged();
  status.applied = reply.applied();
  status.hop_calls = reply.hop_calls();
  status.hop_bytes_in = reply.hop_bytes_in();
  status.hop_bytes_out = reply.hop_bytes_out();
  for (const internode::IndexBuild& build : reply.index_builds()) {
    status.index_builds.push_back({space, build.predicate(),
                                   static_cast<Tokenizer>(build.tokenizer()), build.fraction(),
                                   build.complete()});
  }
  for (const auto& copy : reply.finished_copies()) {
    const internode::Piece& piece = copy.piece();
    report.finished_copies.push_back(
        {{piece.space(), piece.predicate()}, piece.first(), copy.began()});
  }
  for (const auto& size : reply.sizes()) {
    const internode::Piece& piece = size.piece();
    report.sizes.push_back({{piece.space(), piece.predicate()},
                            {piece.first(), piece.last()},
                            {size.statements(), size.middle()}});
  }
}

class GrpcPeers final : public Peers {
 public:
  explicit GrpcPeers(const Catalog& catalog) : catalog_(catalog) {}

  StatusOr<std::unique_ptr<HopCall>> StartHop(RequestContext& context, ReplicaSet set,
                                              const SnapshotPoint& at,
                                              const WriteSet* pending) override {
    internode::HopMessage first;
    AddressRead(context, set, at, *first.mutable_header());
    if (pending != nullptr) first.set_pending_writes(Pack(*pending));
    return CallHop(context, Members(set), std::move(first));
  }

  StatusOr<std::vector<std::shared_ptr<const TabletStatistics>>> Statistics(
      RequestContext& context, ReplicaSet set, Timestamp at,
      std::span<const NodeId> predicates) override {
    internode::StatisticsRequest request;
    AddressRead(context, set, {at}, *request.mutable_header());
    request.mutable_predicates()->Add(predicates.begin(), predicates.end());
    internode::StatisticsReply reply;
    HG_RETURN_IF_ERROR(
        AskAny(context, Members(set), "Statistics", request, *request.mutable_header(), reply));
    if (reply.tablets_size() != request.predicates_size()) {
      return Internal("a storage node described the wrong number of tablets");
    }
    std::vector<std::shared_ptr<const TabletStatistics>> tablets;
    for (const std::string& bytes : reply.tablets()) {
      HG_ASSIGN_OR_RETURN(tablets.emplace_back(), UnpackStatistics(bytes));
    }
    return tablets;
  }

  StatusOr<Column> ToIds(RequestContext& context, ReplicaSet set, const SnapshotPoint& at,
                         const Column& names) override {
    return Translate(context, set, at, TranslateRequest::TO_IDS, names);
  }

  StatusOr<Column> ToNames(RequestContext& context, ReplicaSet set, const SnapshotPoint& at,
                           const Column& nodes) override {
    return Translate(context, set, at, TranslateRequest::TO_NAMES, nodes);
  }

  StatusOr<PieceChunk> ReadChunk(RequestContext& context, const TabletPiece& piece,
                                 SubjectRange subjects, const SnapshotPoint& at) override {
    internode::ChunkRequest request;
    AddressRead(context, piece.holders, at, *request.mutable_header());
    SetPiece(piece.tablet, subjects, *request.mutable_subjects());
    internode::ChunkReply reply;
    HG_RETURN_IF_ERROR(AskAny(context, Members(piece.holders), "ReadChunk", request,
                              *request.mutable_header(), reply,
                              {.patience = 100ms, .persistence = 0s}));
    HG_ASSIGN_OR_RETURN(WriteSet writes, UnpackWrites(reply.writes()));
    HG_ASSIGN_OR_RETURN(Column names, UnpackColumn(reply.names()));
    return PieceChunk{reply.last(), std::move(writes.tablets[piece.tablet.predicate]),
                      std::move(names)};
  }

  StatusOr<std::vector<HashedPiece>> HashPieces(RequestContext& context, ServerId server,
                                                const SnapshotPoint& at) override {
    internode::Header request;
    AddressRead(context, server, at, request);
    internode::HashReply reply;
    HG_RETURN_IF_ERROR(AskAny(context, Members(server), "HashPieces", request, request, reply));
    std::vector<HashedPiece> pieces;
    for (const auto& hashed : reply.pieces()) {
      PieceHash hash{hashed.statements(), hashed.hash()};
      for (const auto& [index, value] : hashed.indexes()) {
        if (index < hash.indexes.size()) hash.indexes[index] = value;
      }
      pieces.push_back({hashed.piece().predicate(), hashed.piece().first(), hash});
    }
    return pieces;
  }

  NodeReport Report(RequestContext& context, ServerId server, Detail detail) override {
    internode::ReportRequest request;
    request.mutable_header()->set_space(context.space());
    request.set_measure(detail == Detail::kSizes);
    const std::chrono::milliseconds timeout = detail == Detail::kLiveness ? 500ms : 2s;
    const HedgeOptions options{.persistence = detail == Detail::kStatus ? 300ms : 0ms,
                               .limit = HedgeOptions::Clock::now() + timeout};
    const CatalogServer known = catalog_.Servers()[server - 1];
    NodeReport report{{.id = server,
                       .address = known.record.address,
                       .zone = known.record.zone,
                       .draining = known.state == ServerState::kDraining}};
    internode::ReportReply reply;
    report.status.health = AskAny(context, Members(server), "Report", request,
                                  *request.mutable_header(), reply, options);
    ReadReport(reply, context.space(), report);
    return report;
  }

  std::vector<NodeReport> ReportAll(RequestContext& context, Detail detail) override {
    std::vector<std::future<NodeReport>> answers;
    for (const CatalogServer& server : catalog_.Servers()) {
      if (server.state == ServerState::kDropped) continue;
      answers.push_back(std::async(std::launch::async,
                                   [&, id = server.id] { return Report(context, id, detail); }));
    }
    std::vector<NodeReport> reports;
    reports.reserve(answers.size());
    for (std::future<NodeReport>& answer : answers) reports.push_back(answer.get());
    return reports;
  }

 private:
  std::vector<Callee> Members(ReplicaSet set) {
    return connections_.To(catalog_, catalog_.Members(set));
  }

  StatusOr<Column> Translate(RequestContext& context, ReplicaSet set, const SnapshotPoint& at,
                             TranslateRequest::Direction direction, const Column& terms) {
    TranslateRequest request;
    AddressRead(context, set, at, *request.mutable_header());
    request.set_direction(direction);
    request.set_terms(Pack(terms));
    internode::TranslateReply reply;
    HG_RETURN_IF_ERROR(
        AskAny(context, Members(set), "Translate", request, *request.mutable_header(), reply));
    HG_ASSIGN_OR_RETURN(Column translated, UnpackColumn(reply.terms()));
    if (translated.size() != terms.size()) return Internal("the dictionary skipped a term");
    return translated;
  }

  const Catalog& catalog_;
  Connections connections_;
};

}  // namespace

std::unique_ptr<Peers> Peers::Make(const Catalog& catalog) {
  return std::make_unique<GrpcPeers>(catalog);
}

}  // namespace hopgraph

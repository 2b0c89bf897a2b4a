#include "cluster/peers.h"

#include <future>

#include "cluster/hedged_call.h"
#include "cluster/hop_calls.h"
#include "cluster/wire.h"

namespace hopgraph {
namespace {

using namespace std::chrono_literals;
using internode::Reply;
using internode::Request;
using internode::TranslateRequest;

Request ReadRequest(const RequestContext& context, ReplicaSet set, const SnapshotPoint& at) {
  Request request;
  internode::Header& header = *request.mutable_header();
  header.set_space(context.space());
  header.set_timestamp(at.timestamp);
  header.set_id_limit(at.id_limit);
  header.set_catalog_version(at.catalog_version);
  header.set_replica_set(set);
  return request;
}

void ReadReport(const internode::ReportReply& reply, Namespace space, NodeReport& report) {
  ServerStatus& status = report.status;
  status.sequencer = reply.sequencer();
  status.damaged = reply.damaged();
  report.wants_tick = reply.wants_tick();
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
                                              PendingWrites pending) override {
    return CallHop(context, Members(set), ReadRequest(context, set, at), std::move(pending));
  }

  StatusOr<std::vector<std::shared_ptr<const TabletStatistics>>> Statistics(
      RequestContext& context, ReplicaSet set, Timestamp at,
      std::span<const NodeId> predicates) override {
    Request request = ReadRequest(context, set, {at});
    request.mutable_statistics()->mutable_predicates()->Add(predicates.begin(), predicates.end());
    HG_ASSIGN_OR_RETURN(const Reply reply, AskAny(context, Members(set), request));
    if (reply.statistics().tablets_size() != request.statistics().predicates_size()) {
      return Internal("a storage node described the wrong number of tablets");
    }
    std::vector<std::shared_ptr<const TabletStatistics>> tablets;
    for (const std::string& bytes : reply.statistics().tablets()) {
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
    Request request = ReadRequest(context, piece.holders, at);
    SetPiece(piece.tablet, subjects, *request.mutable_chunk()->mutable_subjects());
    HG_ASSIGN_OR_RETURN(const Reply reply, AskAny(context, Members(piece.holders), request,
                                                  {.patience = 100ms, .persistence = 0s}));
    HG_ASSIGN_OR_RETURN(WriteSet writes, UnpackWrites(reply.chunk().writes()));
    HG_ASSIGN_OR_RETURN(Column names, UnpackColumn(reply.chunk().names()));
    return PieceChunk{reply.chunk().last(), std::move(writes.tablets[piece.tablet.predicate]),
                      std::move(names)};
  }

  StatusOr<std::vector<HashedPiece>> HashPieces(RequestContext& context, ServerId server,
                                                const SnapshotPoint& at) override {
    Request request = ReadRequest(context, server, at);
    request.mutable_hash();
    HG_ASSIGN_OR_RETURN(const Reply reply, AskAny(context, Members(server), request));
    std::vector<HashedPiece> pieces;
    for (const auto& hashed : reply.hash().pieces()) {
      PieceHash hash{hashed.statements(), hashed.hash()};
      for (const auto& [index, value] : hashed.indexes()) {
        if (index < hash.indexes.size()) hash.indexes[index] = value;
      }
      pieces.push_back({hashed.piece().predicate(), hashed.piece().first(), hash});
    }
    return pieces;
  }

  StatusOr<std::string> AskAboutTables(RequestContext& context, ServerId server,
                                       const SnapshotPoint& at, std::string call) override {
    Request request = ReadRequest(context, server, at);
    request.set_tables(std::move(call));
    HG_ASSIGN_OR_RETURN(const Reply reply, AskAny(context, Members(server), request));
    return reply.tables();
  }

  StatusOr<std::string> AskArchive(RequestContext& context, ServerId server,
                                   const SnapshotPoint& at, std::string call) override {
    Request request = ReadRequest(context, server, at);
    request.set_archive(std::move(call));
    const HedgeOptions options{.persistence = 300ms, .limit = HedgeOptions::Clock::now() + 10s};
    HG_ASSIGN_OR_RETURN(const Reply reply, AskAny(context, Members(server), request, options));
    return reply.archive();
  }

  NodeReport Report(RequestContext& context, ServerId server, Detail detail) override {
    Request request;
    request.mutable_header()->set_space(context.space());
    request.mutable_report()->set_measure(detail == Detail::kSizes);
    const std::chrono::milliseconds timeout = detail == Detail::kLiveness ? 500ms : 2s;
    const HedgeOptions options{.persistence = detail == Detail::kStatus ? 300ms : 0ms,
                               .limit = HedgeOptions::Clock::now() + timeout};
    const CatalogServer known = catalog_.Servers()[server - 1];
    NodeReport report{{.id = server,
                       .address = known.record.address,
                       .zone = known.record.zone,
                       .draining = known.state == ServerState::kDraining}};
    const StatusOr<Reply> reply = AskAny(context, Members(server), request, options);
    report.status.health = reply.status();
    if (reply.ok()) ReadReport(reply->report(), context.space(), report);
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
    Request request = ReadRequest(context, set, at);
    request.mutable_translate()->set_direction(direction);
    request.mutable_translate()->set_terms(Pack(terms));
    HG_ASSIGN_OR_RETURN(const Reply reply, AskAny(context, Members(set), request));
    HG_ASSIGN_OR_RETURN(Column translated, UnpackColumn(reply.translate().terms()));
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

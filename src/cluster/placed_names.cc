#include "cluster/placed_names.h"

#include <algorithm>
#include <map>

#include "base/clock.h"
#include "base/parallel.h"

namespace hopgraph {
namespace {

class RemoteNames final : public Names {
 public:
  RemoteNames(const Catalog& catalog, Peers& peers, std::function<Status(RequestContext&)> refresh)
      : catalog_(catalog), peers_(peers), refresh_(std::move(refresh)) {}

  // Any piece may have a name.
  StatusOr<Column> ToIds(RequestContext& context, const Column& terms, NodeId id_limit) override {
    Selection rows;
    for (uint32_t row = 0; row < terms.size(); ++row) {
      if (terms.kind(row) == Kind::kName) rows.push_back(row);
    }
    if (rows.empty() || id_limit <= kFirstNodeId) return terms;
    return Translate(context, terms, id_limit, &Peers::ToIds, [&](const TabletPieces& pieces) {
      Routes routes;
      for (const TabletPiece& piece : pieces) {
        if (piece.subjects.first < id_limit) routes.try_emplace(piece.holders, rows);
      }
      return routes;
    });
  }

  StatusOr<Column> ToNames(RequestContext& context, const Column& terms) override {
    NodeId id_limit = 0;
    for (size_t row = 0; row < terms.size(); ++row) {
      if (terms.kind(row) == Kind::kNode) id_limit = std::max(id_limit, terms[row].payload + 1);
    }
    if (id_limit == 0) return terms;
    return Translate(context, terms, id_limit, &Peers::ToNames, [&](const TabletPieces& pieces) {
      Routes routes;
      for (uint32_t row = 0; row < terms.size(); ++row) {
        if (terms.kind(row) != Kind::kNode) continue;
        const auto piece = std::ranges::partition_point(pieces, [&](const TabletPiece& other) {
          return other.subjects.last < terms[row].payload;
        });
        routes[piece->holders].push_back(row);
      }
      return routes;
    });
  }

 private:
  using Routes = std::map<ReplicaSet, Selection>;
  using Method = decltype(&Peers::ToIds);

  StatusOr<Column> Translate(RequestContext& context, const Column& terms, NodeId id_limit,
                             Method method, absl::FunctionRef<Routes(const TabletPieces&)> route) {
    constexpr int kMostTries = 40;
    for (int tries = 1;; ++tries) {
      const SnapshotPoint at{.id_limit = id_limit, .catalog_version = catalog_.version()};
      const TabletPieces pieces =
          catalog_.PiecesOf({context.space(), kDictionary}, {at.catalog_version});
      StatusOr<Column> result = pieces.empty() ? Aborted("the dictionary has not been placed")
                                               : Gather(context, terms, at, method, route(pieces));
      if (!absl::IsAborted(result.status())) return result;
      if (tries == kMostTries) return Unavailable("{}", Message(result.status()));
      if (refresh_) HG_RETURN_IF_ERROR(refresh_(context));
      if (catalog_.version() == at.catalog_version) {
        Pause(context.stop_token(), std::chrono::milliseconds(50));
      }
      HG_RETURN_IF_ERROR(context.Check());
    }
  }

  StatusOr<Column> Gather(RequestContext& context, const Column& terms, const SnapshotPoint& at,
                          Method method, const Routes& routes) {
    if (routes.size() == 1) return (peers_.*method)(context, routes.begin()->first, at, terms);
    Column result = terms;
    std::mutex mutex;
    HG_RETURN_IF_ERROR(ParallelFor(routes.size(), [&](size_t index) -> Status {
      const auto& [set, rows] = *std::next(routes.begin(), static_cast<ptrdiff_t>(index));
      HG_ASSIGN_OR_RETURN(const Column part,
                          (peers_.*method)(context, set, at, terms.Gather(rows)));
      const std::lock_guard lock(mutex);
      result.RetainOwnersOf(part);
      for (size_t i = 0; i < rows.size(); ++i) {
        if (part.kind(i) != terms.kind(rows[i])) result.Set(rows[i], part[i]);
      }
      return OkStatus();
    }));
    return result;
  }

  const Catalog& catalog_;
  Peers& peers_;
  const std::function<Status(RequestContext&)> refresh_;
};

class NodeNames final : public Names {
 public:
  NodeNames(const Replica& replica, Names& remote) : replica_(replica), remote_(remote) {}

  StatusOr<Column> ToIds(RequestContext& context, const Column& terms, NodeId id_limit) override {
    return Use(context, [&](Names& names) { return names.ToIds(context, terms, id_limit); });
  }

  StatusOr<Column> ToNames(RequestContext& context, const Column& terms) override {
    return Use(context, [&](Names& names) { return names.ToNames(context, terms); });
  }

 private:
  StatusOr<Column> Use(const RequestContext& context,
                       absl::FunctionRef<StatusOr<Column>(Names&)> translate) {
    StatusOr<Column> result;
    const Status own =
        ReadOwnNames(replica_, context.space(), SubjectRanges::All(),
                     [&](Dictionary& names) { return (result = translate(names)).status(); });
    return absl::IsAborted(own) || absl::IsDataLoss(own) ? translate(remote_) : std::move(result);
  }

  const Replica& replica_;
  Names& remote_;
};

}  // namespace

std::unique_ptr<Names> MakeRemoteNames(const Catalog& catalog, Peers& peers,
                                       std::function<Status(RequestContext&)> refresh) {
  return std::make_unique<RemoteNames>(catalog, peers, std::move(refresh));
}

std::unique_ptr<Names> MakeNodeNames(const Replica& replica, Names& remote) {
  return std::make_unique<NodeNames>(replica, remote);
}

Status ReadOwnNames(const Replica& replica, Namespace space, const SubjectRanges& ids,
                    absl::FunctionRef<Status(Dictionary&)> read) {
  const uint64_t losses = replica.dictionary_losses();
  const ServerId self = replica.id();
  SubjectRanges held;
  for (const TabletPiece& piece : replica.catalog().PiecesOf({space, kDictionary})) {
    if (replica.catalog().IsMember(piece.holders, self)) held.Add(piece.subjects);
  }
  if (std::ranges::all_of(ids, [&](SubjectRange range) { return held.Covers(range); })) {
    Status status = read(replica.dictionary());
    // The index may have led to a page of another piece just as that was erased.
    const bool raced = absl::IsNotFound(status) && !held.all();
    if (replica.dictionary_losses() == losses && !raced) return status;
  }
  return Aborted("a piece of the dictionary has moved");
}

}  // namespace hopgraph

#include "cluster/remote_administration.h"

#include <algorithm>
#include <future>

#include "base/clock.h"

namespace hopgraph {
namespace {

bool HashesAgree(const PieceHash& a, const PieceHash& b) {
  for (size_t i = 0; i < a.indexes.size(); ++i) {
    if (a.indexes[i] && b.indexes[i] && a.indexes[i] != b.indexes[i]) return false;
  }
  return a.statements == b.statements && a.hash == b.hash;
}

class RemoteAdministration final : public Administration {
 public:
  RemoteAdministration(const Catalog& catalog, Peers& peers, SequencerClient& sequencer)
      : catalog_(catalog), peers_(peers), sequencer_(sequencer) {}

  // Without a sequencer, it describes the placement that it last knew of.
  StatusOr<ClusterStatus> Survey(RequestContext& context) override {
    const Status refreshed = sequencer_.Ping();
    if (catalog_.version() == 0) HG_RETURN_IF_ERROR(refreshed);
    const std::vector<TabletPiece> pieces = catalog_.AllPieces();
    ClusterStatus status{catalog_.replicas(), refreshed.ok(),
                         AskServers(context, catalog_, peers_)};
    ServerList sound;
    for (const ServerStatus& server : status.servers) {
      if (server.health.ok() && !server.damaged && !server.draining) sound.push_back(server.id);
    }
    for (const TabletPiece& piece : pieces) {
      if (piece.tablet.space != context.space()) continue;
      const ServerList holders = catalog_.Members(piece.holders);
      status.pieces.push_back({piece, holders});
      status.settled &= piece.copy.to == 0 && holders.size() == status.replicas &&
                        std::ranges::includes(sound, holders);
    }
    return status;
  }

  // The sequencer remembers no order, so that a successor can go on with it.
  Status Carry(RequestContext& context, const Order& order) override {
    while (true) {
      HG_ASSIGN_OR_RETURN(const bool done, sequencer_.Advance(context, order));
      if (done) return OkStatus();
      Pause(context.stop_token(), std::chrono::milliseconds(50));
    }
  }

  StatusOr<Verification> Verify(RequestContext& context) override {
    HG_ASSIGN_OR_RETURN(const SnapshotPoint at, sequencer_.TakeSnapshot(context));
    Verification result{at.timestamp};
    std::map<std::pair<NodeId, NodeId>, size_t> places;
    std::map<ServerId, std::future<StatusOr<std::vector<HashedPiece>>>> answers;
    for (const TabletPiece& piece : catalog_.AllPieces({at.catalog_version, at.timestamp})) {
      if (piece.tablet.space != context.space()) continue;
      places[{piece.tablet.predicate, piece.subjects.first}] = result.pieces.size();
      result.pieces.push_back({piece});
      for (const ServerId server : catalog_.Members(piece.holders)) {
        if (answers.contains(server)) continue;
        answers[server] = std::async(
            std::launch::async, [&, server] { return peers_.HashPieces(context, server, at); });
      }
    }
    for (auto& [server, answer] : answers) {
      const StatusOr<std::vector<HashedPiece>> hashed = answer.get();
      if (!hashed.ok()) {
        result.errors.push_back(hashed.status());
        continue;
      }
      for (const HashedPiece& copy : *hashed) {
        const auto place = places.find({copy.predicate, copy.first});
        if (place == places.end()) return Internal("storage node {} hashed a stray piece", server);
        Verification::Piece& piece = result.pieces[place->second];
        for (const auto& [other, hash] : piece.copies) piece.equal &= HashesAgree(hash, copy.hash);
        piece.copies.emplace_back(server, copy.hash);
      }
    }
    return result;
  }

 private:
  const Catalog& catalog_;
  Peers& peers_;
  SequencerClient& sequencer_;
};

}  // namespace

std::vector<ServerStatus> AskServers(RequestContext& context, const Catalog& catalog,
                                     Peers& peers) {
  std::vector<ServerStatus> servers;
  for (NodeReport& report : peers.ReportAll(context, Detail::kStatus)) {
    report.status.tablets = catalog.Tablets(context.space(), report.status.id);
    servers.push_back(std::move(report.status));
  }
  return servers;
}

std::unique_ptr<Administration> MakeAdministration(const Catalog& catalog, Peers& peers,
                                                   SequencerClient& sequencer) {
  return std::make_unique<RemoteAdministration>(catalog, peers, sequencer);
}

}  // namespace hopgraph

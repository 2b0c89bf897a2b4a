#include "server/cluster_reports.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "term/quoting.h"
#include "term/uid.h"

namespace hopgraph {
namespace {

using TextRow = std::vector<std::string>;

std::string AlignRows(const std::vector<TextRow>& rows) {
  std::vector<size_t> widths(rows[0].size());
  for (const TextRow& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string out;
  for (const TextRow& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) out += fmt::format("{:{}}  ", row[i], widths[i]);
    out.erase(out.find_last_not_of(' ') + 1).push_back('\n');
  }
  return out;
}

std::string JsonLines(const std::vector<std::string>& items) {
  return items.empty() ? "[]" : fmt::format("[\n  {}]", fmt::join(items, ",\n  "));
}

std::string LabelOfNode(const NodeLabels& labels, NodeId node) {
  if (const auto found = labels.find(node); found != labels.end()) return found->second;
  std::string uid;
  AppendUid(node, uid);
  return uid;
}

std::string LabelOfTablet(const NodeLabels& labels, const TabletPiece& piece) {
  const NodeId predicate = piece.tablet.predicate;
  if (predicate == kDictionary) return std::string(kDictionaryLabel);
  if (predicate == kGraphRegistry) return std::string(kGraphRegistryLabel);
  const std::string label = LabelOfNode(labels, predicate);
  return labels.contains(predicate) ? PredicateOfIri(label) : label;
}

std::string LabelOfStart(const NodeLabels& labels, const TabletPiece& piece, bool json) {
  if (piece.subjects.first == 0) return json ? "null" : "";
  const std::string label = LabelOfNode(labels, piece.subjects.first);
  return json ? QuotedText(label) : label;
}

size_t CountPiecesOn(const ClusterStatus& status, ServerId server) {
  return std::ranges::count_if(status.pieces, [&](const PieceStatus& piece) {
    return std::ranges::binary_search(piece.holders, server);
  });
}

std::string StatusAsJson(const ClusterStatus& status, const NodeLabels& labels) {
  std::vector<std::string> nodes;
  for (const ServerStatus& server : status.servers) {
    nodes.push_back(fmt::format(
        R"({{"id": {}, "address": {}, "zone": {}, "up": {}, "sequencer": {}, "draining": {}, )"
        R"("damaged": {}, "applied": {}, "pieces": {}{}}})",
        server.id, QuotedText(server.address), QuotedText(server.zone), server.health.ok(),
        server.sequencer, server.draining, server.damaged, server.applied,
        CountPiecesOn(status, server.id),
        server.health.ok() ? "" : R"(, "error": )" + QuotedText(Message(server.health))));
  }
  std::vector<std::string> tablets;
  std::vector<std::string> pieces;
  for (const auto& [piece, holders] : status.pieces) {
    pieces.push_back(fmt::format(R"({{"from": {}, "nodes": [{}], "copying_to": {}}})",
                                 LabelOfStart(labels, piece, true), fmt::join(holders, ", "),
                                 piece.copy.to == 0 ? "null" : std::to_string(piece.copy.to)));
    if (piece.subjects.last != SubjectRange::kLastSubject) continue;
    tablets.push_back(fmt::format(R"({{"predicate": {}, "pieces": [{}]}})",
                                  QuotedText(LabelOfTablet(labels, piece)),
                                  fmt::join(pieces, ", ")));
    pieces.clear();
  }
  return fmt::format(R"({{"replicas": {}, "settled": {}, "nodes": {}, "tablets": {}}})"
                     "\n",
                     status.replicas, status.settled, JsonLines(nodes), JsonLines(tablets));
}

std::string StatusAsTables(const ClusterStatus& status, const NodeLabels& labels) {
  std::vector<TextRow> nodes = {{"node", "address", "zone", "applied", "pieces", "state"}};
  for (const ServerStatus& server : status.servers) {
    const bool up = server.health.ok();
    nodes.push_back(
        {std::to_string(server.id), server.address, server.zone,
         up ? std::to_string(server.applied) : "", std::to_string(CountPiecesOn(status, server.id)),
         fmt::format("{}{}{}{}", up ? "up" : "down", server.sequencer ? ", sequencer" : "",
                     server.draining ? ", draining" : "", server.damaged ? ", damaged" : "")});
  }
  std::vector<TextRow> pieces = {{"predicate", "from", "nodes"}};
  for (const auto& [piece, holders] : status.pieces) {
    pieces.push_back(
        {LabelOfTablet(labels, piece), LabelOfStart(labels, piece, false),
         fmt::format("{}{}", fmt::join(holders, " "),
                     piece.copy.to == 0 ? "" : fmt::format(", copying to {}", piece.copy.to))});
  }
  return fmt::format("{}\n{}\nreplicas: {}, {}\n", AlignRows(nodes), AlignRows(pieces),
                     status.replicas, status.settled ? "settled" : "not settled");
}

std::string VerificationAsJson(const Verification& result, const NodeLabels& labels) {
  std::vector<std::string> errors;
  for (const Status& error : result.errors) errors.push_back(QuotedText(Message(error)));
  std::vector<std::string> pieces;
  for (const Verification::Piece& checked : result.pieces) {
    std::vector<std::string> copies;
    for (const auto& [server, hash] : checked.copies) {
      copies.push_back(fmt::format(R"({{"node": {}, "statements": {}, "hash": "{:016x}"}})", server,
                                   hash.statements, hash.hash));
    }
    pieces.push_back(fmt::format(R"({{"predicate": {}, "from": {}, "equal": {}, "copies": [{}]}})",
                                 QuotedText(LabelOfTablet(labels, checked.piece)),
                                 LabelOfStart(labels, checked.piece, true), checked.equal,
                                 fmt::join(copies, ", ")));
  }
  return fmt::format(R"({{"equal": {}, "timestamp": {}, "errors": {}, "pieces": {}}})"
                     "\n",
                     std::ranges::all_of(result.pieces, &Verification::Piece::equal),
                     result.timestamp, JsonLines(errors), JsonLines(pieces));
}

std::string VerificationAsTable(const Verification& result, const NodeLabels& labels) {
  std::vector<TextRow> rows = {{"predicate", "from", "node", "statements", "hash", "copies"}};
  for (const Verification::Piece& checked : result.pieces) {
    for (const auto& [server, hash] : checked.copies) {
      rows.push_back({LabelOfTablet(labels, checked.piece),
                      LabelOfStart(labels, checked.piece, false), std::to_string(server),
                      std::to_string(hash.statements), fmt::format("{:016x}", hash.hash),
                      checked.equal ? "equal" : "DIFFERENT"});
    }
  }
  return AlignRows(rows);
}

}  // namespace

std::string PrintClusterStatus(const ClusterStatus& status, const NodeLabels& labels, bool json) {
  return json ? StatusAsJson(status, labels) : StatusAsTables(status, labels);
}

std::string PrintVerification(const Verification& result, const NodeLabels& labels, bool json) {
  return json ? VerificationAsJson(result, labels) : VerificationAsTable(result, labels);
}

std::string FindingOf(const Verification& result) {
  std::vector<std::string> findings;
  if (const auto different =
          std::ranges::count(result.pieces, false, &Verification::Piece::equal)) {
    findings.push_back(
        fmt::format("the copies differ for {} of {} pieces", different, result.pieces.size()));
  }
  for (const Status& error : result.errors) findings.emplace_back(Message(error));
  return fmt::format("{}", fmt::join(findings, "; "));
}

}  // namespace hopgraph

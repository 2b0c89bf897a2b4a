#include "txn/footprint.h"

#include <absl/hash/hash.h>

#include <algorithm>

namespace hopgraph {
namespace {

enum class Place : uint8_t { kTouchedSubject, kClearedSubject, kEdge, kValue, kToken };

// `owner` is a subject, a subject in a named graph, or a tokenizer. Language tags are left out, as
// their case does not count.
PlaceKey KeyOfPlace(Place place, Namespace space, NodeId predicate, uint64_t owner,
                    Term term = {}) {
  const uint64_t content =
      HasText(term.kind) ? std::hash<std::string_view>()(term.text().value()) : term.payload;
  return absl::HashOf(place, space, predicate, owner, term.kind, content);
}

class TabletTracer {
 public:
  TabletTracer(Namespace space, const PredicateSchema* schema, bool checks, Footprint::Tablet& out)
      : space_(space), schema_(schema), checks_(checks), out_(out) {}

  void Trace(const TabletWrites& writes) {
    const std::span<const NodeId> cleared = writes.cleared.subjects.payloads();
    for (const NodeId subject : cleared) {
      WriteAlone(Key(Place::kClearedSubject, subject));
      Exclude(Key(Place::kTouchedSubject, subject));
    }
    Trace(writes.erased, cleared);
    // All who insert into a named graph record that it exists. That only stands in the way of a
    // drop.
    if (out_.predicate == kGraphRegistry) checks_ = false;
    Trace(writes.inserted, cleared);
  }

 private:
  PlaceKey Key(Place place, uint64_t owner, Term term = {}) const {
    return KeyOfPlace(place, space_, out_.predicate, owner, term);
  }
  void Write(PlaceKey key) {
    if (!out_.whole) out_.written.push_back(key);
  }
  void Exclude(PlaceKey key) {
    if (checks_) out_.excluded.push_back(key);
  }
  void WriteAlone(PlaceKey key) {
    Write(key);
    Exclude(key);
  }

  void Trace(const Statements& statements, std::span<const NodeId> cleared) {
    const std::span<const NodeId> subjects = statements.subjects.payloads();
    const size_t in_default_graph = statements.DefaultGraphSize();
    bool covered = false;  // By the key of a clear.
    for (size_t row = 0; row < subjects.size(); ++row) {
      const NodeId subject = subjects[row];
      if (row == 0 || subject != subjects[row - 1]) {
        covered = std::ranges::binary_search(cleared, subject);
        if (!covered) {
          Write(Key(Place::kTouchedSubject, subject));
          Exclude(Key(Place::kClearedSubject, subject));
        }
      }
      if (row >= in_default_graph) {
        const uint64_t owner = absl::HashOf(statements.graphs[row].payload, subject);
        WriteAlone(Key(Place::kEdge, owner, statements.objects[row]));
        continue;
      }
      if (!covered) WriteAlone(Key(Place::kEdge, subject, statements.objects[row]));
      if (schema_ != nullptr && (schema_->upsert || schema_->unique)) {
        TraceTokens(statements.objects[row]);
      }
    }
  }

  void TraceTokens(Term value) {
    if (!value.is_literal() && !schema_->unique) return;
    WriteAlone(Key(Place::kValue, 0, value));
    if (!schema_->upsert) return;
    for (const IndexSchema& index : schema_->indexes) {
      if (!HasTokenFamily(index.tokenizer)) continue;
      Column tokens;
      AppendTokens(index.tokenizer, value, tokens);
      for (size_t i = 0; i < tokens.size(); ++i) {
        WriteAlone(Key(Place::kToken, static_cast<uint64_t>(index.tokenizer), tokens[i]));
      }
    }
  }

  const Namespace space_;
  const PredicateSchema* const schema_;
  bool checks_;
  Footprint::Tablet& out_;
};

}  // namespace

PlaceKey TouchedSubjectKey(Namespace space, NodeId predicate, NodeId subject) {
  return KeyOfPlace(Place::kTouchedSubject, space, predicate, subject);
}

PlaceKey ClearedSubjectKey(Namespace space, NodeId predicate, NodeId subject) {
  return KeyOfPlace(Place::kClearedSubject, space, predicate, subject);
}

Footprint Footprint::Of(Namespace space, const WriteSet& writes, const SchemaView& schema, Use use,
                        size_t most_rows) {
  Footprint footprint{writes.clear_default_graph, writes.clear_default_graph ||
                                                      writes.clear_named_graphs ||
                                                      writes.clear_registry};
  footprint.tablets.reserve(writes.tablets.size());
  for (const auto& [predicate, tablet] : writes.tablets) {
    const PredicateSchema* rules = schema.Find(predicate);
    const bool checks =
        use == Use::kRecordAndCheck && (rules == nullptr || !rules->no_conflict || rules->unique);
    const size_t rows =
        std::max(tablet.cleared.size(), tablet.erased.size() + tablet.inserted.size());
    Tablet& out = footprint.tablets.emplace_back();
    out.predicate = predicate;
    out.whole = tablet.clear_default_graph || rows > most_rows;
    out.excludes_all = checks && tablet.clear_default_graph;
    if (checks || !out.whole) TabletTracer(space, rules, checks, out).Trace(tablet);
  }
  return footprint;
}

}  // namespace hopgraph

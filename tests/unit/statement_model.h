// Random writes, and a plain set of statements to hold their effects to.
#pragma once

#include <array>
#include <cstdint>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "catalog/write_set.h"
#include "term/text_arena.h"

namespace hopgraph {

struct Statement {
  NodeId predicate;
  Term graph;
  Term subject;
  Term object;

  friend bool operator==(const Statement&, const Statement&) = default;
  friend std::strong_ordering operator<=>(const Statement&, const Statement&) = default;
};

using StatementSet = std::set<Statement>;

// One update: its clears, then its erasures, then its insertions.
struct Update {
  bool clear_default_graph = false;
  bool clear_named_graphs = false;
  bool clear_registry = false;
  std::vector<Statement> erased;
  std::vector<Statement> inserted;

  void ApplyTo(StatementSet& model) const {
    std::erase_if(model, [&](const Statement& statement) {
      if (statement.graph.bound()) return clear_named_graphs;
      return statement.predicate == kGraphRegistry ? clear_registry : clear_default_graph;
    });
    for (const Statement& statement : erased) model.erase(statement);
    model.insert(inserted.begin(), inserted.end());
  }

  WriteSet ToWriteSet() const {
    WriteSet writes = WriteSet::Of(ToQuads(erased), ToQuads(inserted));
    writes.clear_default_graph = clear_default_graph;
    writes.clear_named_graphs = clear_named_graphs;
    writes.clear_registry = clear_registry;
    return writes;
  }

  static Quads ToQuads(const std::vector<Statement>& statements) {
    Quads quads;
    for (const Statement& s : statements) {
      quads.Append(s.subject, Term::Node(s.predicate), s.object, s.graph);
    }
    return quads;
  }
};

// Draws from a small universe, so that statements collide, with a few long lists. Owns its text.
class RandomStatements {
 public:
  static constexpr std::array<NodeId, 3> kPredicates = {kGraphRegistry, 20, 21};

  explicit RandomStatements(uint64_t seed) : random_(seed), stride_(seed % 3 == 0 ? 997 : 1) {}

  uint64_t Below(uint64_t limit) { return random_() % limit; }
  bool OneIn(uint64_t count) { return Below(count) == 0; }

  Term Node() {
    if (OneIn(4)) return Term::Node(kFirstNodeId + Below(3) * stride_);
    if (OneIn(40)) return Term::Node(OneIn(2) ? ~Below(2) : (uint64_t{1} << 40) + Below(4));
    return Term::Node(kFirstNodeId + Below(120) * stride_);
  }

  Term Object() {
    const std::string digits = std::to_string(Below(12));
    switch (Below(10)) {
      case 0:
        return Term::Integer(static_cast<int64_t>(Below(20)) - 10);
      case 1:
        return arena_.Make(Kind::kString, OneIn(9) ? "" : digits);
      case 2:
        return arena_.Make(Kind::kLangString, digits, std::array{"en", "EN", "de"}[Below(3)]);
      case 3:
        return arena_.Make(Kind::kTyped, std::string(OneIn(2) ? 63 : 400, 'x') + digits,
                           "urn:type");
      default:
        return Node();
    }
  }

  Statement Next() {
    const NodeId predicate = OneIn(10) ? kGraphRegistry : kPredicates[1 + Below(2)];
    const bool named = predicate != kGraphRegistry && OneIn(3);
    return {predicate, named ? Term::Node(500 + Below(3)) : Term(), Node(), Object()};
  }

  // Most of what it erases is in `model`, and some of that it inserts again.
  Update NextUpdate(const StatementSet& model, size_t most_rows) {
    Update update;
    if (OneIn(15)) update = {OneIn(2), OneIn(2), OneIn(2)};
    for (size_t left = OneIn(4) ? 0 : Below(most_rows); left > 0; --left) {
      update.inserted.push_back(Next());
    }
    if (OneIn(2)) return update;
    update.erased.push_back(Next());
    const uint64_t sparseness = 1 + Below(3);
    auto next = model.lower_bound(Next());
    for (size_t left = Below(most_rows); left > 0 && next != model.end(); --left, ++next) {
      if (OneIn(sparseness)) update.erased.push_back(*next);
      if (OneIn(20)) update.inserted.push_back(*next);
    }
    return update;
  }

 private:
  std::mt19937_64 random_;
  const uint64_t stride_;
  TextArena arena_;
};

}  // namespace hopgraph

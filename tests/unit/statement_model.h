// Random writes, and a plain set of statements to hold their effects to.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <random>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "catalog/write_set.h"
#include "term/facets.h"
#include "term/text_arena.h"

namespace hopgraph {

struct Statement {
  NodeId predicate;
  Term graph;
  Term subject;
  Term object;
  // No part of its identity. In an insertion, as in TabletWrites::facets.
  mutable Term facets;

  friend bool operator==(const Statement& a, const Statement& b) { return (a <=> b) == 0; }
  friend std::strong_ordering operator<=>(const Statement& a, const Statement& b) {
    return std::tie(a.predicate, a.graph, a.subject, a.object) <=>
           std::tie(b.predicate, b.graph, b.subject, b.object);
  }
};

using StatementSet = std::set<Statement>;

// One update: its clears, then its erasures, then its insertions.
struct Update {
  bool clear_default_graph = false;
  bool clear_named_graphs = false;
  bool clear_registry = false;
  std::vector<Statement> erased;
  std::vector<Statement> inserted;
  std::set<NodeId> cleared_predicates;
  std::vector<Statement> cleared_subjects;  // With a language, as in SubjectClears, for an object.

  bool ClearsSubjectOf(const Statement& s) const {
    std::string tag(s.object.kind == Kind::kLangString ? s.object.text().annotation() : "");
    for (char& letter : tag) letter = static_cast<char>(std::tolower(letter));
    return std::ranges::any_of(cleared_subjects, [&](const Statement& clear) {
      return clear.predicate == s.predicate && clear.subject == s.subject &&
             (!clear.object.bound() || clear.object.text().value() == tag);
    });
  }

  void ApplyTo(StatementSet& model) const {
    std::erase_if(model, [&](const Statement& statement) {
      if (statement.graph.bound()) return clear_named_graphs;
      if (cleared_predicates.contains(statement.predicate) || ClearsSubjectOf(statement))
        return true;
      return statement.predicate == kGraphRegistry ? clear_registry : clear_default_graph;
    });
    for (const Statement& statement : erased) model.erase(statement);
    for (const Statement& statement : inserted) {
      const Statement& held = *model.insert(statement).first;
      if (!statement.facets.bound()) continue;
      held.facets = statement.facets.text().value().empty() ? Term() : statement.facets;
    }
  }

  WriteSet ToWriteSet() const {
    const bool plain = cleared_subjects.empty() && cleared_predicates.empty() &&
                       std::ranges::none_of(inserted, &Term::bound, &Statement::facets);
    WriteSet writes = plain ? WriteSet::Of(ToQuads(erased), ToQuads(inserted)) : ThroughEdges();
    writes.clear_default_graph = clear_default_graph;
    writes.clear_named_graphs = clear_named_graphs;
    writes.clear_registry = clear_registry;
    return writes;
  }

  // The default graph goes through EdgeChanges, as DQL's writes do.
  WriteSet ThroughEdges() const {
    std::map<NodeId, EdgeChanges> edges;
    Update named;
    for (const Statement& s : cleared_subjects) {
      edges[s.predicate].cleared.subjects.Append(s.subject);
      edges[s.predicate].cleared.languages.Append(s.object);
    }
    for (const Statement& s : erased) {
      if (s.graph.bound()) {
        named.erased.push_back(s);
        continue;
      }
      edges[s.predicate].erased_subjects.Append(s.subject);
      edges[s.predicate].erased_objects.Append(s.object);
    }
    for (const Statement& s : inserted) {
      if (s.graph.bound()) {
        named.inserted.push_back(s);
        continue;
      }
      edges[s.predicate].subjects.Append(s.subject);
      edges[s.predicate].objects.Append(s.object);
      edges[s.predicate].facets.Append(s.facets);
    }
    WriteSet writes;
    for (auto& [predicate, changes] : edges)
      writes.tablets[predicate] = std::move(changes).Sorted();
    for (const NodeId predicate : cleared_predicates) {
      writes.tablets[predicate].clear_default_graph = true;
    }
    writes.Then(named.ToWriteSet());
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

  explicit RandomStatements(uint64_t seed)
      : random_(seed),
        stride_(seed % 3 == 0 ? 997 : 1),
        first_(seed % 2 == 0 ? kFirstNodeId : (NodeId{1} << 40) + 1) {}

  uint64_t Below(uint64_t limit) { return random_() % limit; }
  bool OneIn(uint64_t count) { return Below(count) == 0; }

  Term Node() {
    if (OneIn(4)) return Term::Node(kFirstNodeId + Below(3) * stride_);
    if (OneIn(40)) return Term::Node(OneIn(2) ? ~Below(2) : (uint64_t{1} << 40) + Below(4));
    return Term::Node(first_ + Below(120) * stride_);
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
      case 4:
        return arena_.Make(Kind::kString, "w" + std::to_string(Below(4)) + " and " + digits);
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
      if (OneIn(20))
        update.inserted.push_back({next->predicate, next->graph, next->subject, next->object});
    }
    return update;
  }

  // Like NextUpdate, but mostly with facets and with clears of subjects, at times of a predicate.
  Update NextEdgeUpdate(const StatementSet& model, size_t most_rows) {
    Update update = NextUpdate(model, most_rows);
    if (OneIn(4)) return update;
    if (OneIn(20)) update.cleared_predicates.insert(Next().predicate);
    for (uint64_t left = Below(most_rows / 4); left > 0; --left) {
      const auto held = model.lower_bound(Next());
      if (held == model.end() || held->graph.bound()) continue;
      if (OneIn(2)) update.inserted.push_back({held->predicate, {}, held->subject, held->object});
      if (OneIn(2)) continue;
      const Term language =
          OneIn(2) ? Term() : arena_.Make(Kind::kString, std::array{"", "en", "de"}[Below(3)]);
      update.cleared_subjects.push_back({held->predicate, {}, held->subject, language});
    }
    for (Statement& statement : update.inserted) {
      statement.facets = {};
      if (statement.graph.bound() || OneIn(3)) continue;
      // None, a time from -1 to 2, or that number under another name.
      const auto number = static_cast<int64_t>(Below(16));
      const Facet facet{number % 4 == 1 ? "f" : "time", Term::Integer(number / 4 - 1)};
      statement.facets =
          number % 4 == 0 ? arena_.Make(Kind::kString, "") : PackFacets({&facet, 1}, arena_);
    }
    return update;
  }

 private:
  std::mt19937_64 random_;
  const uint64_t stride_;
  const NodeId first_;
  TextArena arena_;
};

}  // namespace hopgraph

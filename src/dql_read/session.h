// What every part of one query's evaluation shares.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dql_read/evaluate.h"
#include "dql_read/plan_builder.h"
#include "term/uid.h"

namespace hopgraph::dql {

struct Level;

struct Predicate {
  OwnedTerm term;
  const PredicateSchema* schema = nullptr;
  bool open = false;  // It has statements but no schema entry.

  bool exists() const { return open || schema != nullptr; }
  bool Is(ValueType type) const { return schema != nullptr && schema->type == type; }
  bool may_link() const { return open || Is(ValueType::kUid); }
  bool converts() const {
    return schema != nullptr && schema->needs_conversion && !Is(ValueType::kPassword);
  }
  bool has_languages() const { return open || (schema != nullptr && schema->language); }
  // True if a node has at most one value in each language.
  bool single() const { return schema != nullptr && !schema->list && !schema->needs_conversion; }
};

// The one node of uid(v) if v is a total.
inline constexpr NodeId kTotalNode = NodeOfUid(UINT64_MAX);

// A variable, with what only this query needs to know of it.
struct Binding : Variable {
  const Level* level = nullptr;  // The level whose nodes have the values, for propagation.
  Column path;                   // The nodes in their order, if they are a shortest path.
  bool is_total = false;         // `total` may be unbound all the same.

  // The value of each of the ascending `wanted` nodes, or unbound.
  Column ValuesAt(std::span<const NodeId> wanted) const;
  size_t size() const { return total.get().bound() ? 1 : nodes.size(); }
};

// Leaves out the nodes whose value is unbound, and drops language tags.
Binding BindValues(std::span<const NodeId> nodes, Column values, const Level* level);

// Not thread-safe.
class Session {
 public:
  Session(Engine& engine, Reservation& memory) : engine_(engine), memory_(memory) {}

  Engine& engine() { return engine_; }
  Status Check() const { return engine_.context().Check(); }
  Status Charge(size_t bytes) { return memory_.Grow(bytes); }

  // All rows of the plan, as one column for each output. Their memory stays charged.
  StatusOr<std::vector<Column>> Run(PlanBuilder plan, std::vector<Var> outputs);

  StatusOr<const Predicate*> FindPredicate(std::string_view name);
  // Also refuses a direction or language that the schema does not allow.
  StatusOr<const Predicate*> Resolve(const Attribute& attribute);

  // Whether Engine::IsDivided holds for any predicate that was found so far.
  bool found_divided() const { return found_divided_; }

  // Empty until it is defined.
  const Binding& variable(std::string_view name) const;
  Status Define(const std::string& name, Binding binding);
  void CountRead(const std::string& predicate, size_t nodes) { touched_[predicate] += nodes; }
  Answer Finish(std::string body) &&;

 private:
  Engine& engine_;
  Reservation& memory_;
  std::map<std::string, Predicate, std::less<>> predicates_;
  std::map<std::string, Binding, std::less<>> variables_;
  std::map<std::string, uint64_t> touched_;
  bool found_divided_ = false;
  const Binding undefined_{};
};

// Gives an InvalidArgument or PermissionDenied its place, and passes any other status through.
Status At(Place place, const Status& status);

}  // namespace hopgraph::dql

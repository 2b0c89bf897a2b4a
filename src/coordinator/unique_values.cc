#include "coordinator/unique_values.h"

#include <absl/container/flat_hash_map.h>

#include <mutex>

#include "catalog/conversion.h"
#include "planner/run_query.h"
#include "term/literal.h"

namespace hopgraph {
namespace {

Status CheckHolders(RequestContext& context, Snapshot& snapshot, const PredicateSchema& predicate,
                    const Column& values) {
  constexpr Var kHolder = 0;
  constexpr Var kValue = 1;
  absl::flat_hash_map<Term, NodeId, TermHash> holders;
  for (size_t row = 0; row < values.size(); ++row) holders.try_emplace(values[row], 0);

  Query query{.outputs = {kHolder, kValue}, .variable_names = {"holder", "value"}};
  // Values that were stored under another type cannot be looked up by what they convert to.
  if (!predicate.needs_conversion) {
    query.own_check = true;
    query.relation.clauses.emplace_back(Values{{kValue}, {values}, values.size()});
  }
  query.relation.clauses.emplace_back(
      TriplePattern{kHolder, OwnedTerm(Term::Node(predicate.id)), kValue});

  std::mutex mutex;
  const auto check = [&](std::span<const Column* const> columns, size_t count) -> Status {
    TextArena arena;
    const std::lock_guard lock(mutex);
    for (size_t row = 0; row < count; ++row) {
      Term value = (*columns[kValue])[row];
      if (predicate.needs_conversion) value = Convert(value, predicate.type, arena).value_or(value);
      const auto found = holders.find(value);
      if (found == holders.end()) continue;
      const NodeId holder = (*columns[kHolder])[row].payload;
      const NodeId earlier = std::exchange(found->second, holder);
      if (earlier == 0 || earlier == holder) continue;
      LexicalBuffer buffer;
      // Applications look for the first words, which are Dgraph's.
      return InvalidArgument(
          "could not insert duplicate value [{}] for predicate [{}], which is @unique",
          value.is_literal() ? Lexical(value, buffer) : "a node", predicate.name);
    }
    return OkStatus();
  };
  return RunQuery(context, snapshot, snapshot, query, {}, check).status();
}

}  // namespace

Status CheckUniqueValues(RequestContext& context, Snapshot& snapshot, const WriteSet& writes,
                         ReadSet& reads, const SchemaView* schema) {
  for (const auto& [id, tablet] : writes.tablets) {
    const PredicateSchema* stored = snapshot.schema().Find(id);
    const PredicateSchema* predicate = schema != nullptr ? schema->Find(id) : stored;
    if (predicate == nullptr || !predicate->unique) continue;
    const size_t count = tablet.inserted.DefaultGraphSize();
    if (count == 0) continue;
    snapshot.AddPendingWrites(
        {.clear_default_graph = writes.clear_default_graph, .tablets = {{id, tablet}}});
    reads.predicates.push_back(id);
    PredicateSchema rules = *predicate;
    rules.needs_conversion =
        stored == nullptr || stored->needs_conversion || stored->type != rules.type;
    HG_RETURN_IF_ERROR(
        CheckHolders(context, snapshot, rules, tablet.inserted.objects.Slice(0, count)));
  }
  return OkStatus();
}

Status HeldUniqueValues::Hold(const SchemaView& schema, WriteSet& writes) {
  WriteSet held;
  for (auto next = writes.tablets.begin(); next != writes.tablets.end();) {
    const auto tablet = next++;
    const PredicateSchema* predicate = schema.Find(tablet->first);
    if (predicate != nullptr && predicate->unique) {
      held.tablets.insert(writes.tablets.extract(tablet));
    }
  }
  if (held.empty()) return OkStatus();
  const std::lock_guard lock(mutex_);
  const size_t bytes = 3 * held.bytes();  // Merging and checking each make a copy.
  parts_.push_back(std::move(held));
  return WithContext(memory_.Grow(bytes), "holding the values of @unique predicates");
}

WriteSet HeldUniqueValues::Release() {
  const std::lock_guard lock(mutex_);
  return parts_.empty() ? WriteSet() : WriteSet::Sequence(std::exchange(parts_, {}));
}

}  // namespace hopgraph

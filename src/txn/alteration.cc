#include "txn/alteration.h"

#include <algorithm>
#include <map>

namespace hopgraph {
namespace {

bool IsPassword(const PredicateSchema* predicate) {
  return predicate != nullptr && predicate->type == ValueType::kPassword;
}

bool HasVectorIndex(const PredicateSchema* predicate) {
  return predicate != nullptr && predicate->Index(Tokenizer::kHnsw) != nullptr;
}

// `before` is null for an open predicate. A bulk load is about to fill a `frozen` one, and builds
// its indexes only afterwards.
StatusOr<PredicateSchema> Succeeding(const PredicateSchema* before, PredicateSchema predicate,
                                     bool has_values, bool frozen) {
  if (has_values && IsPassword(before) && !IsPassword(&predicate)) {
    return InvalidArgument(
        "the predicate <{}> holds passwords, so its type cannot change to {}; drop it first",
        predicate.name, NameOf(predicate.type));
  }
  predicate.needs_conversion = has_values && (before == nullptr || before->needs_conversion ||
                                              before->type != predicate.type);
  for (IndexSchema& index : predicate.indexes) {
    const IndexSchema* old = before != nullptr ? before->Index(index.tokenizer) : nullptr;
    index.ready = !HasTokenFamily(index.tokenizer) || (!has_values && !frozen) ||
                  (old != nullptr && old->ready);
  }
  return predicate;
}

}  // namespace

Status SchemaMoved() {
  return Aborted("the schema of a predicate changed while it was being written");
}

std::vector<Tokenizer> TokenIndexesOf(const PredicateSchema* predicate) {
  std::vector<Tokenizer> tokenizers;
  if (predicate == nullptr) return tokenizers;
  for (const IndexSchema& index : predicate->indexes) {
    if (HasTokenFamily(index.tokenizer)) tokenizers.push_back(index.tokenizer);
  }
  std::ranges::sort(tokenizers);
  return tokenizers;
}

bool Alteration::changes_schema() const {
  return change.drop_all || !change.dropped_predicates.empty() || !change.dropped_types.empty() ||
         !change.predicates.empty() || !change.types.empty();
}

StatusOr<Alteration> Alteration::Of(const Catalog& catalog, const Freezer& freezer, Namespace space,
                                    const SchemaChange& change, const WriteSet& writes,
                                    uint64_t schema_epoch) {
  const SchemaHistory& history = catalog.Schemas(space);
  const std::shared_ptr<const SchemaView> schema = history.At(Catalog::kNewest);
  Alteration result{{.drop_all = change.drop_all}, {.clear_default_graph = change.drop_all}};

  // What each predicate that the change reaches becomes, or null.
  std::map<NodeId, const PredicateSchema*> reached;
  if (change.drop_all) {
    for (const PredicateSchema* predicate : schema->Predicates()) reached[predicate->id] = nullptr;
  }
  for (const std::string& name : change.dropped_predicates) {
    const PredicateSchema* predicate = schema->Find(name);
    if (predicate == nullptr) continue;
    if (history.ChangedAfter(predicate->id, schema_epoch)) return SchemaMoved();
    reached[predicate->id] = nullptr;
    result.change.dropped_predicates.push_back(name);
    result.writes.tablets[predicate->id].clear_default_graph = true;
  }
  result.writes.Then(writes);
  for (const auto& [id, dropped] : reached) result.drops_passwords |= IsPassword(schema->Find(id));
  for (const std::string& name : change.dropped_types) {
    if (schema->FindType(name) != nullptr) result.change.dropped_types.push_back(name);
  }

  std::map<NodeId, const PredicateSchema*> declared;  // The last of each name.
  for (const PredicateSchema& predicate : change.predicates) declared[predicate.id] = &predicate;
  for (const auto& [id, wanted] : declared) {
    const PredicateSchema* before = schema->Find(id);
    if (id < kFirstNodeId || before != schema->Find(wanted->name)) {
      return InvalidArgument("{} is not the id of the predicate <{}>", id, wanted->name);
    }
    if (history.ChangedAfter(id, schema_epoch)) return SchemaMoved();
    const auto tablet = result.writes.tablets.find(id);
    const bool cleared =
        result.writes.clear_default_graph ||
        (tablet != result.writes.tablets.end() && tablet->second.clear_default_graph);
    HG_ASSIGN_OR_RETURN(PredicateSchema after,
                        Succeeding(before, *wanted, !cleared && catalog.MayHaveValues(space, id),
                                   freezer.Contains({space, id})));
    if (!reached.contains(id) && before != nullptr && *before == after) continue;
    result.drops_passwords |= IsPassword(before) && !IsPassword(&after);
    reached[id] = wanted;
    result.change.predicates.push_back(std::move(after));
  }

  const bool drops_types = change.drop_all || !result.change.dropped_types.empty();
  const auto known = [&](const TypeSchema& type) {
    const TypeSchema* before = schema->FindType(type.name);
    return before != nullptr && *before == type;
  };
  if (drops_types || !std::ranges::all_of(change.types, known)) result.change.types = change.types;

  for (const auto& [id, after] : reached) {
    const PredicateSchema* before = schema->Find(id);
    // A search starts a vector index's graph, but only this frees it.
    const bool frees_graph = HasVectorIndex(before) && !HasVectorIndex(after);
    if (frees_graph || TokenIndexesOf(before) != TokenIndexesOf(after))
      result.reindexed.push_back(id);
  }
  return result;
}

}  // namespace hopgraph

#include "dql_write/stored_rules.h"

#include <absl/container/flat_hash_set.h>

#include "catalog/conversion.h"
#include "dql_write/stored_edges.h"
#include "index/vector.h"

namespace hopgraph::dql {
namespace {

using SubjectAndObject = std::pair<Term, Term>;

struct SubjectAndObjectHash {
  size_t operator()(const SubjectAndObject& edge) const {
    return MixBits(Hash(edge.first)) ^ Hash(edge.second);
  }
};

using EdgeSet = absl::flat_hash_set<SubjectAndObject, SubjectAndObjectHash>;

EdgeSet SetOf(const Statements& statements) {
  EdgeSet edges(statements.size());
  for (size_t row = 0; row < statements.size(); ++row) {
    edges.emplace(statements.subjects[row], statements.objects[row]);
  }
  return edges;
}

bool HasEarlierForms(const PredicateSchema& predicate, const TabletWrites& writes) {
  return predicate.needs_conversion && predicate.type != ValueType::kUid &&
         predicate.type != ValueType::kPassword && writes.erased.size() > 0;
}

bool AddsIndexedVectors(const PredicateSchema& predicate, const TabletWrites& writes) {
  return predicate.Index(Tokenizer::kHnsw) != nullptr && writes.inserted.size() > 0;
}

StatusOr<TabletWrites> EraseEarlierForms(Engine& engine, const PredicateSchema& predicate,
                                         const Statements& erased) {
  const EdgeSet wanted = SetOf(erased);
  EdgeChanges changes;
  TextArena arena;
  HG_RETURN_IF_ERROR(
      VisitEdges(engine, {.predicate = predicate.id, .subjects = erased.subjects},
                 [&](Term subject, Term stored) {
                   const StatusOr<Term> value = Convert(stored, predicate.type, arena);
                   if (value.ok() && *value != stored && wanted.contains({subject, *value})) {
                     changes.erased_subjects.Append(subject);
                     changes.erased_objects.AppendCopy(stored);
                   }
                   return OkStatus();
                 }));
  return std::move(changes).Sorted();
}

Status CheckVectorSizes(Engine& engine, const PredicateSchema& predicate, const Column& vectors) {
  HG_ASSIGN_OR_RETURN(const OwnedTerm stored, AnyObject(engine, predicate.id));
  std::vector<float> vector;
  size_t size = ReadVector(stored.get(), vector) ? vector.size() : 0;
  for (size_t row = 0; row < vectors.size(); ++row) {
    if (!ReadVector(vectors[row], vector) || vector.empty()) continue;
    if (size == 0) size = vector.size();
    if (vector.size() != size) {
      return InvalidArgument("the indexed vectors of '{}' have {} dimensions, and this one has {}",
                             predicate.name, size, vector.size());
    }
  }
  return OkStatus();
}

}  // namespace

bool NeedsStoredRules(const SchemaView& schema, const WriteSet& writes) {
  for (const auto& [id, tablet] : writes.tablets) {
    const PredicateSchema* predicate = schema.Find(id);
    if (predicate == nullptr) continue;
    if (HasEarlierForms(*predicate, tablet) || AddsIndexedVectors(*predicate, tablet)) return true;
  }
  return false;
}

Status ApplyStoredRules(Engine& engine, const SchemaView& schema, WriteSet& writes) {
  WriteSet earlier_forms;
  for (const auto& [id, tablet] : writes.tablets) {
    const PredicateSchema* predicate = schema.Find(id);
    if (predicate == nullptr) continue;
    if (AddsIndexedVectors(*predicate, tablet)) {
      HG_RETURN_IF_ERROR(CheckVectorSizes(engine, *predicate, tablet.inserted.objects));
    }
    if (!HasEarlierForms(*predicate, tablet)) continue;
    HG_ASSIGN_OR_RETURN(earlier_forms.tablets[id],
                        EraseEarlierForms(engine, *predicate, tablet.erased));
  }
  if (!earlier_forms.empty()) writes.Then(std::move(earlier_forms));
  return OkStatus();
}

}  // namespace hopgraph::dql

#include "loader/load_schema.h"

#include <algorithm>

#include "dql/parser.h"
#include "term/uid.h"

namespace hopgraph {

StatusOr<std::unique_ptr<LoadSchema>> LoadSchema::Make(const DgraphLoadOptions& options,
                                                       MemoryBudget& budget,
                                                       std::optional<Store> store) {
  std::unique_ptr<LoadSchema> schema(new LoadSchema(budget, store));
  if (const Status status = schema->Declare(options); !status.ok()) {
    return options.schema_name.empty() ? status : WithContext(status, options.schema_name);
  }
  return schema;
}

Status LoadSchema::Declare(const DgraphLoadOptions& options) {
  const std::string_view text = options.schema;
  for (size_t at = 0; (at = text.find(kOpenPredicateComment, at)) != std::string_view::npos;) {
    at += kOpenPredicateComment.size();
    open_.emplace(text.substr(at, text.find_first_of(" \t\r\n", at) - at));
  }
  SchemaChange change;
  if (!text.empty()) {
    HG_ASSIGN_OR_RETURN(change, dql::ParseSchema(text));
  }
  std::erase_if(change.predicates, [](const auto& entry) { return entry.name == kTypePredicate; });
  if (Find(kTypePredicate) == nullptr) change.predicates.push_back(dql::TypePredicateSchema());
  for (PredicateSchema& predicate : change.predicates) {
    if (open_.contains(predicate.name)) continue;
    HG_ASSIGN_OR_RETURN(predicate.id, IdOf(predicate.name));
    HG_RETURN_IF_ERROR(Add(std::move(predicate)).status());
  }
  types_ = std::move(change.types);
  std::ranges::sort(types_, {}, &TypeSchema::name);
  return OkStatus();
}

StatusOr<NodeId> LoadSchema::IdOf(std::string_view name) const {
  if (!store_) return 0;
  const Column iri = Column::Repeat(OwnedTerm::Name(IriOfPredicate(name)), 1);
  HG_ASSIGN_OR_RETURN(const Column id, store_->destination.Bind(iri));
  return id[0].payload;
}

StatusOr<const PredicateSchema*> LoadSchema::Add(PredicateSchema predicate) {
  const size_t bytes = 3 * (sizeof(PredicateSchema) + predicate.name.size());
  HG_RETURN_IF_ERROR(WithContext(memory_.Grow(bytes), "too many predicates"));
  PredicateSchema& entry = added_[predicate.name];
  entry = std::move(predicate);
  added_by_id_[entry.id] = &entry;
  return &entry;
}

StatusOr<const PredicateSchema*> LoadSchema::Meet(const dql::Edges& edges, size_t row) {
  const std::string_view name = edges.predicates[row].text().value();
  const std::lock_guard lock(mutex_);
  if (const auto added = added_.find(name); added != added_.end()) return &added->second;
  if (const PredicateSchema* stored = store_ ? store_->schema.Find(name) : nullptr) {
    return *borrowed_.insert(stored).first;
  }
  if (open_.contains(name)) return nullptr;
  HG_ASSIGN_OR_RETURN(const NodeId id, IdOf(name));
  HG_ASSIGN_OR_RETURN(const bool open, store_ ? store_->destination.IsOpen(id) : false);
  if (open) {
    open_.emplace(name);
    return nullptr;
  }
  const auto among = [name](const std::vector<std::string>& names) {
    return std::ranges::find(names, name) != names.end();
  };
  PredicateSchema inferred =
      dql::InferSchema(edges, row, among(edges.list_predicates), among(edges.single_predicates));
  inferred.id = id;
  return Add(std::move(inferred));
}

SchemaChange LoadSchema::Change() const {
  SchemaChange change{.types = types_};
  for (const PredicateSchema* predicate : Predicates()) change.predicates.push_back(*predicate);
  return change;
}

std::vector<const PredicateSchema*> LoadSchema::Borrowed() const {
  const std::lock_guard lock(mutex_);
  return {borrowed_.begin(), borrowed_.end()};
}

std::vector<std::string> LoadSchema::OpenPredicates() const {
  const std::lock_guard lock(mutex_);
  return {open_.begin(), open_.end()};
}

const PredicateSchema* LoadSchema::Find(std::string_view name) const {
  const std::lock_guard lock(mutex_);
  if (const auto added = added_.find(name); added != added_.end()) return &added->second;
  return store_ ? store_->schema.Find(name) : nullptr;
}

const PredicateSchema* LoadSchema::Find(NodeId predicate) const {
  if (!store_) return nullptr;
  const std::lock_guard lock(mutex_);
  const auto added = added_by_id_.find(predicate);
  return added != added_by_id_.end() ? added->second : store_->schema.Find(predicate);
}

const TypeSchema* LoadSchema::FindType(std::string_view name) const {
  const auto type = std::ranges::find(types_, name, &TypeSchema::name);
  return type != types_.end() ? &*type : nullptr;
}

std::vector<const PredicateSchema*> LoadSchema::Predicates() const {
  const std::lock_guard lock(mutex_);
  std::vector<const PredicateSchema*> predicates;
  predicates.reserve(added_.size());
  for (const auto& [name, predicate] : added_) predicates.push_back(&predicate);
  return predicates;
}

std::vector<const TypeSchema*> LoadSchema::Types() const {
  std::vector<const TypeSchema*> types;
  types.reserve(types_.size());
  for (const TypeSchema& type : types_) types.push_back(&type);
  return types;
}

}  // namespace hopgraph

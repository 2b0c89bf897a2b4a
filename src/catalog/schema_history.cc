#include "catalog/schema_history.h"

#include <algorithm>
#include <mutex>

namespace hopgraph {
namespace {

bool SameRules(PredicateSchema a, PredicateSchema b) {
  for (IndexSchema& index : a.indexes) index.ready = false;
  for (IndexSchema& index : b.indexes) index.ready = false;
  return a == b;
}

}  // namespace

template <class Entry>
const Entry* SchemaHistory::Versions<Entry>::At(uint64_t epoch) const {
  const auto later = std::ranges::upper_bound(versions, epoch, {}, &Version::epoch);
  return later == versions.begin() ? nullptr : std::prev(later)->entry.get();
}

class SchemaHistory::View final : public SchemaView {
 public:
  View(const SchemaHistory& history, uint64_t epoch)
      : history_(history), epoch_(epoch), empty_(history.predicate_count_ == 0) {}

  uint64_t epoch() const override { return epoch_; }
  bool empty() const override { return empty_; }

  const PredicateSchema* Find(std::string_view name) const override {
    return Named(history_.predicates_, name);
  }
  const PredicateSchema* Find(NodeId predicate) const override {
    if (empty_) return nullptr;
    const std::shared_lock lock(history_.mutex_);
    const auto found = history_.by_id_.find(predicate);
    return found == history_.by_id_.end() ? nullptr : found->second->At(epoch_);
  }
  const TypeSchema* FindType(std::string_view name) const override {
    return Named(history_.types_, name);
  }

  std::vector<const PredicateSchema*> Predicates() const override {
    return All(history_.predicates_);
  }
  std::vector<const TypeSchema*> Types() const override { return All(history_.types_); }

 private:
  template <class Entry>
  const Entry* Named(const ByName<Entry>& entries, std::string_view name) const {
    const std::shared_lock lock(history_.mutex_);
    const auto found = entries.find(name);
    return found == entries.end() ? nullptr : found->second.At(epoch_);
  }

  template <class Entry>
  std::vector<const Entry*> All(const ByName<Entry>& entries) const {
    const std::shared_lock lock(history_.mutex_);
    std::vector<const Entry*> all;
    for (const auto& [name, versions] : entries) {
      if (const Entry* entry = versions.At(epoch_)) all.push_back(entry);
    }
    return all;
  }

  const SchemaHistory& history_;
  const uint64_t epoch_;
  const bool empty_;
};

SchemaHistory::SchemaHistory() { views_.push_back(std::make_shared<View>(*this, 0)); }

void SchemaHistory::Apply(uint64_t epoch, SchemaChange change) {
  const std::lock_guard lock(mutex_);
  const auto drop_type = [&](Versions<TypeSchema>& type) {
    if (type.At(epoch) != nullptr) type.versions.push_back({epoch, nullptr});
  };
  if (change.drop_all) {
    for (auto& [name, predicate] : predicates_) Drop(epoch, predicate);
    for (auto& [name, type] : types_) drop_type(type);
  }
  for (const std::string& name : change.dropped_predicates) {
    if (const auto found = predicates_.find(name); found != predicates_.end()) {
      Drop(epoch, found->second);
    }
  }
  for (const std::string& name : change.dropped_types) {
    if (const auto found = types_.find(name); found != types_.end()) drop_type(found->second);
  }
  for (PredicateSchema& predicate : change.predicates) Put(epoch, std::move(predicate));
  for (TypeSchema& type : change.types) {
    auto& versions = types_[type.name].versions;
    versions.push_back({epoch, std::make_unique<TypeSchema>(std::move(type))});
  }
  views_.push_back(std::make_shared<View>(*this, epoch));
}

void SchemaHistory::Put(uint64_t epoch, PredicateSchema predicate) {
  Versions<PredicateSchema>& known = predicates_[predicate.name];
  const PredicateSchema* before = known.At(epoch);
  if (before == nullptr) ++predicate_count_;
  if (before == nullptr || !SameRules(*before, predicate)) known.rules_epoch = epoch;
  by_id_[predicate.id] = &known;
  if (predicate.type == ValueType::kPassword) ever_passwords_.insert(predicate.id);
  if (std::ranges::all_of(predicate.indexes, &IndexSchema::ready)) {
    building_.erase(predicate.id);
  } else {
    building_.insert(predicate.id);
  }
  known.versions.push_back({epoch, std::make_unique<PredicateSchema>(std::move(predicate))});
}

void SchemaHistory::Drop(uint64_t epoch, Versions<PredicateSchema>& predicate) {
  const PredicateSchema* before = predicate.At(epoch);
  if (before == nullptr) return;
  --predicate_count_;
  building_.erase(before->id);
  predicate.rules_epoch = epoch;
  predicate.versions.push_back({epoch, nullptr});
}

std::shared_ptr<const SchemaView> SchemaHistory::At(uint64_t epoch) const {
  const std::shared_lock lock(mutex_);
  if (epoch >= views_.back()->epoch()) return views_.back();
  return *std::prev(std::ranges::upper_bound(views_, epoch, {}, &SchemaView::epoch));
}

std::vector<NodeId> SchemaHistory::Passwords(uint64_t epoch) const {
  const std::shared_lock lock(mutex_);
  std::vector<NodeId> passwords;
  for (const NodeId id : ever_passwords_) {
    const PredicateSchema* predicate = by_id_.at(id)->At(epoch);
    if (predicate != nullptr && predicate->type == ValueType::kPassword) passwords.push_back(id);
  }
  return passwords;
}

bool SchemaHistory::ChangedAfter(NodeId predicate, uint64_t epoch) const {
  const std::shared_lock lock(mutex_);
  if (epoch >= views_.back()->epoch()) return false;
  const auto found = by_id_.find(predicate);
  return found != by_id_.end() && found->second->rules_epoch > epoch;
}

std::vector<NodeId> SchemaHistory::Building() const {
  const std::shared_lock lock(mutex_);
  return {building_.begin(), building_.end()};
}

}  // namespace hopgraph

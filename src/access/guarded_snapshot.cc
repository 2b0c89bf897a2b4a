#include "access/guarded_snapshot.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "exec/restricted_view.h"

namespace hopgraph {
namespace {

class GuardedSchema final : public SchemaView {
 public:
  GuardedSchema(const SchemaView& schema, const Rights& rights)
      : schema_(schema), rights_(rights) {}

  uint64_t epoch() const override { return schema_.epoch(); }
  bool empty() const override { return schema_.empty(); }
  const PredicateSchema* Find(std::string_view name) const override {
    return Shown(schema_.Find(name));
  }
  const PredicateSchema* Find(NodeId predicate) const override {
    return Shown(schema_.Find(predicate));
  }
  const TypeSchema* FindType(std::string_view name) const override {
    return Shown(schema_.FindType(name));
  }

  std::vector<const PredicateSchema*> Predicates() const override {
    std::vector<const PredicateSchema*> predicates = schema_.Predicates();
    std::erase_if(predicates, [this](const auto* entry) { return Shown(entry) == nullptr; });
    return predicates;
  }
  std::vector<const TypeSchema*> Types() const override {
    std::vector<const TypeSchema*> types = schema_.Types();
    for (const TypeSchema*& type : types) type = Shown(type);
    return types;
  }

 private:
  // The entry of the type predicate is the same in every store, and every mutation looks for it.
  const PredicateSchema* Shown(const PredicateSchema* entry) const {
    const bool shown =
        entry != nullptr && (rights_.Allow(kReadRight, entry->id) || entry->name == kTypePredicate);
    return shown ? entry : nullptr;
  }

  const TypeSchema* Shown(const TypeSchema* type) const {
    if (type == nullptr) return nullptr;
    const std::lock_guard lock(mutex_);
    const auto [shown, is_new] = types_.try_emplace(type, *type);
    if (is_new) {
      std::erase_if(shown->second.fields, [this](const std::string& field) {
        return !rights_.AllowReading(field.starts_with('~') ? field.substr(1) : field);
      });
    }
    return &shown->second;
  }

  const SchemaView& schema_;
  const Rights& rights_;
  mutable std::mutex mutex_;
  mutable std::map<const TypeSchema*, TypeSchema> types_;
};

// The planner is told that the hidden tablets do not exist, and the operators, which find the
// tablets of a variable predicate by themselves, read through a view that lacks them.
class GuardedSnapshot final : public Snapshot {
 public:
  GuardedSnapshot(std::unique_ptr<Snapshot> snapshot, const SchemaView& schema,
                  const Rights& rights)
      : snapshot_(std::move(snapshot)), schema_(schema), rights_(rights) {}

  Timestamp timestamp() const override { return snapshot_->timestamp(); }
  TransactionId transaction() const override { return snapshot_->transaction(); }
  const SchemaView& schema() const override { return schema_; }
  Names& names() override { return snapshot_->names(); }
  NodeId id_limit() const override { return snapshot_->id_limit(); }
  uint64_t UidCount() const override { return snapshot_->UidCount(); }
  bool ListsEmptyGraphs() const override { return false; }
  std::vector<ServerId> Servers() const override { return snapshot_->Servers(); }
  std::string ServerName(ServerId server) const override { return snapshot_->ServerName(server); }
  void HidePasswords() override { snapshot_->HidePasswords(); }
  void AddPendingWrites(WriteSet writes) override {
    snapshot_->AddPendingWrites(std::move(writes));
  }
  bool IsDivided(NodeId predicate) const override {
    return Shows(predicate) && snapshot_->IsDivided(predicate);
  }

  StatusOr<std::vector<TabletInfo>> Describe(std::span<const NodeId> predicates) override {
    static const auto kNoStatistics = std::make_shared<const TabletStatistics>();
    HG_ASSIGN_OR_RETURN(std::vector<TabletInfo> shown, snapshot_->Describe(Shown(predicates)));
    std::vector<TabletInfo> tablets;
    tablets.reserve(predicates.size());
    for (size_t next = 0; const NodeId predicate : predicates) {
      tablets.push_back(Shows(predicate) ? std::move(shown[next++])
                                         : TabletInfo{0, kNoStatistics, schema_.Find(predicate)});
    }
    return tablets;
  }

  const StoreView* LocalView(ServerId server) override {
    const StoreView* whole = snapshot_->LocalView(server);
    if (whole == nullptr) return nullptr;
    const std::lock_guard lock(mutex_);
    std::unique_ptr<StoreView>& view = views_[whole];
    if (!view) view = RestrictView(*whole, Readable());
    return view.get();
  }

  StatusOr<std::unique_ptr<HopCall>> StartHop(ServerId server,
                                              std::span<const NodeId> predicates) override {
    HG_ASSIGN_OR_RETURN(std::unique_ptr<HopCall> call, snapshot_->StartHop(server, predicates));
    std::vector<NodeId> readable = predicates.empty() ? Readable() : Shown(predicates);
    std::ranges::sort(readable);
    return RestrictHop(std::move(call), readable);
  }

 private:
  // Updates ask the registry about the graphs that they name.
  bool Shows(NodeId predicate) const {
    return predicate == kGraphRegistry || rights_.Allow(kReadRight, predicate);
  }
  std::vector<NodeId> Shown(std::span<const NodeId> predicates) const {
    std::vector<NodeId> shown(predicates.begin(), predicates.end());
    std::erase_if(shown, [this](NodeId predicate) { return !Shows(predicate); });
    return shown;
  }
  std::vector<NodeId> Readable() const {
    std::vector<NodeId> readable = rights_.PredicatesWith(kReadRight);
    readable.insert(readable.begin(), kGraphRegistry);
    return readable;
  }

  const std::unique_ptr<Snapshot> snapshot_;
  const SchemaView& schema_;
  const Rights& rights_;
  std::mutex mutex_;
  std::map<const StoreView*, std::unique_ptr<StoreView>> views_;
};

}  // namespace

std::shared_ptr<const SchemaView> GuardSchema(const SchemaView& schema, const Rights& rights) {
  return std::make_shared<const GuardedSchema>(schema, rights);
}

std::unique_ptr<Snapshot> GuardSnapshot(std::unique_ptr<Snapshot> snapshot,
                                        const SchemaView& schema, const Rights& rights) {
  return std::make_unique<GuardedSnapshot>(std::move(snapshot), schema, rights);
}

}  // namespace hopgraph

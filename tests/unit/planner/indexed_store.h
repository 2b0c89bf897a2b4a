#pragma once

#include <gtest/gtest.h>

#include <mutex>
#include <set>

#include "catalog/schema.h"
#include "planner/run_query.h"
#include "status_matchers.h"
#include "storage/store.h"
#include "temporary_folder.h"

namespace hopgraph {

// One server with one predicate, whose schema the test sets. Its nodes have no names.
class IndexedStoreTest : public testing::Test, DataSource, TabletMap, Names {
 protected:
  static constexpr NodeId kPredicate = 20;
  static constexpr NodeId kFirstSubject = 100;
  static constexpr Var kSubject = 0;
  static constexpr Var kObject = 1;

  struct Answer {
    std::multiset<std::pair<NodeId, std::string>> statements;
    std::string profile;

    bool FromIndex() const {
      return profile.find(" index") != profile.npos && profile.find("scanned") == profile.npos;
    }
  };

  static TriplePattern Pattern() { return {kSubject, OwnedTerm(Term::Node(kPredicate)), kObject}; }
  // Of the object and then `constants`.
  static Expression Call(Op op, std::string_view iri, const std::vector<OwnedTerm>& constants) {
    Expression call{
        .op = op, .arguments = {Expression::Variable(kObject)}, .constant = {Kind::kString, iri}};
    for (const OwnedTerm& constant : constants)
      call.arguments.push_back(Expression::Constant(constant));
    return call;
  }
  static WriteSet WritesOf(EdgeChanges changes) {
    WriteSet writes;
    writes.tablets[kPredicate] = std::move(changes).Sorted();
    return writes;
  }

  void Commit(const WriteSet& writes) {
    kv::Batch batch;
    EXPECT_OK(store_->Apply(kDefaultNamespace, ++now_, writes));
    EXPECT_OK(store_->Write(batch));
    view_ = store_->View(kDefaultNamespace, now_);
  }

  // Without `optimize`, no index is used.
  StatusOr<Answer> Run(std::vector<Clause> clauses, bool optimize = true) {
    const Query query{{std::move(clauses)}, {kSubject, kObject}, {"s", "o", "d", "e"}};
    RequestContext context(budget_);
    Answer answer;
    std::mutex mutex;
    const auto collect = [&](std::span<const Column* const> columns, size_t count) {
      const std::lock_guard lock(mutex);
      for (size_t row = 0; row < count; ++row) {
        answer.statements.emplace((*columns[0])[row].payload, ToString((*columns[1])[row]));
      }
      return OkStatus();
    };
    HG_ASSIGN_OR_RETURN(answer.profile, RunQuery(context, *this, *this, query,
                                                 {Explain::kProfile, optimize}, collect));
    return answer;
  }

  PredicateSchema schema_;
  Timestamp now_ = 0;
  TemporaryFolder folder_;
  MemoryBudget budget_{size_t{256} << 20};
  std::unique_ptr<kv::Database> database_ = Unwrap(kv::Database::Open(folder_.path(), budget_));
  std::unique_ptr<Store> store_ = Unwrap(Store::Open(*database_, budget_, {.block_entries = 64}));
  std::unique_ptr<StoreView> view_;

 private:
  Names& names() override { return *this; }
  NodeId id_limit() const override { return 1'000'000; }
  const StoreView* LocalView(ServerId) override { return view_.get(); }
  StatusOr<std::unique_ptr<HopCall>> StartHop(ServerId, std::span<const NodeId>) override {
    return Internal("the only server is local");
  }
  StatusOr<std::vector<TabletInfo>> Describe(std::span<const NodeId> predicates) override {
    const TabletInfo tablet{1, Unwrap(store_->Statistics(kDefaultNamespace, kPredicate)), &schema_};
    return std::vector(predicates.size(), tablet);
  }
  std::vector<ServerId> Servers() const override { return {1}; }
  std::string ServerName(ServerId) const override { return "local"; }
  StatusOr<Column> ToNames(RequestContext&, const Column& terms) override { return terms; }
  StatusOr<Column> ToIds(RequestContext&, const Column&, NodeId) override {
    return Internal("no names");
  }
};

}  // namespace hopgraph

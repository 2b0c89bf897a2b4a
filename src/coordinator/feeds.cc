#include "coordinator/feeds.h"

#include <algorithm>
#include <array>
#include <set>

#include "catalog/write_rules.h"
#include "coordinator/dql_service.h"
#include "coordinator/graph_queries.h"
#include "coordinator/node_columns.h"
#include "coordinator/statement_check.h"
#include "coordinator/transaction.h"
#include "formats/table_layout.h"
#include "term/uid.h"

namespace hopgraph {
namespace {

constexpr size_t kMostFeedTextBytes = 4096;
constexpr std::string_view kFeedGraph = "urn:hopgraph:feeds";
constexpr std::string_view kFeedPrefix = "urn:hopgraph:feed:";
constexpr std::string_view kFeedPositionPredicate = "urn:hopgraph:feed-position";

Quads PositionStatement(const OwnedTerm& feed, std::string_view position) {
  Quads statement;
  statement.Append(feed.get(), OwnedTerm::Name(kFeedPositionPredicate).get(),
                   OwnedTerm(Kind::kString, position).get(), OwnedTerm::Name(kFeedGraph).get());
  return statement;
}

StatusOr<std::string> StoredPosition(Transaction& transaction, const OwnedTerm& feed) {
  const Query query{{{TriplePattern{feed, OwnedTerm::Name(kFeedPositionPredicate), Var{0},
                                    ScopeOfGraph(OwnedTerm::Name(kFeedGraph))},
                      Slice{.limit = 2}}},
                    {0},
                    {"position"}};
  std::string position;
  HG_RETURN_IF_ERROR(transaction.Run(query, [&](std::span<const Column* const> rows, size_t count) {
    if (count > 1 || !position.empty() || rows[0]->kind(0) != Kind::kString) {
      return FailedPrecondition("<{}> must have one string as its position in <{}>",
                                feed.get().text().value(), kFeedGraph);
    }
    position = (*rows[0])[0].text().value();
    return OkStatus();
  }));
  return position;
}

// One write has no order, so this leaves the store as it would be after a commit for each.
Status DropReplacedValues(const SchemaView& schema, Quads& quads) {
  if (schema.empty()) return OkStatus();
  std::set<std::array<Term, 3>> places;
  TextArena arena;
  Selection kept;
  const PredicateSchema* rules = nullptr;
  for (size_t row = quads.size(); row-- > 0;) {
    const Term predicate = quads.predicates[row];
    if (row + 1 == quads.size() || predicate != quads.predicates[row + 1]) {
      rules = schema.Find(PredicateOfIri(predicate.text().value()));
    }
    const Term object = quads.objects[row];
    if (rules == nullptr || rules->list || quads.graphs[row].bound() ||
        places.insert({predicate, quads.subjects[row], ReplacedLanguage(*rules, object, arena)})
            .second) {
      kept.push_back(static_cast<uint32_t>(row));
    } else if (object.is_literal()) {
      HG_RETURN_IF_ERROR(ConformValue(*rules, object, arena).status());
    }
  }
  std::reverse(kept.begin(), kept.end());
  KeepRows(kept, quads);
  return OkStatus();
}

}  // namespace

StatusOr<std::string> AdvanceFeed(RequestContext& context, Cluster& cluster,
                                  Coordinator& coordinator, const FeedBatch& batch) {
  if (batch.feed.empty() || std::max(batch.feed.size(), batch.to.size()) > kMostFeedTextBytes) {
    return InvalidArgument("a feed's name and position have 1 to {} bytes", kMostFeedTextBytes);
  }
  std::string iri(kFeedPrefix);
  AppendIriSegment(batch.feed, iri);
  const OwnedTerm feed = OwnedTerm::Name(iri);
  Reservation memory(context.budget());
  Quads checked;
  for (const Quads& part : batch.statements) {
    // As they came, checked, and as each attempt has them.
    HG_RETURN_IF_ERROR(memory.Grow(part.bytes()));
    HG_ASSIGN_OR_RETURN(const Quads own, CheckStatements(part));
    HG_RETURN_IF_ERROR(memory.Grow(2 * own.bytes()));
    AppendQuads(own, checked);
  }
  std::string position;
  const auto advance = [&](Transaction& transaction) -> Status {
    HG_ASSIGN_OR_RETURN(position, StoredPosition(transaction, feed));
    if (batch.to.empty() || position != batch.from) return OkStatus();
    if (!position.empty()) HG_RETURN_IF_ERROR(transaction.Erase(PositionStatement(feed, position)));
    position = batch.to;
    Quads quads = checked;
    HG_RETURN_IF_ERROR(DropReplacedValues(*cluster.KnownSchema(context.space()), quads));
    AppendQuads(PositionStatement(feed, position), quads);
    return transaction.Insert(quads);
  };
  HG_RETURN_IF_ERROR(
      RunTransaction(context, cluster, coordinator.dql()->turns(), {}, advance).status());
  return position;
}

}  // namespace hopgraph

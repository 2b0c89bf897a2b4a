// DqlService::Alter.
#include <algorithm>
#include <chrono>
#include <thread>

#include "coordinator/dql_engine.h"
#include "coordinator/dql_service.h"
#include "dql/parser.h"
#include "dql_write/edge_writer.h"
#include "dql_write/schema_check.h"
#include "term/uid.h"

namespace hopgraph {
namespace {

StatusOr<SchemaChange> ChangeOf(const DqlAlteration& alteration) {
  using Type = DqlAlteration::Type;
  if (alteration.type == Type::kSchema) return dql::ParseSchema(alteration.text);
  if (alteration.type == Type::kDropAll || alteration.type == Type::kDropData) {
    return SchemaChange{.drop_all = alteration.type == Type::kDropAll};
  }
  if (alteration.text.empty()) return InvalidArgument("the name of what to drop is missing");
  if (alteration.text == kTypePredicate || dql::IsReservedName(alteration.text)) {
    return InvalidArgument("'{}' is reserved, and cannot be dropped", alteration.text);
  }
  if (alteration.type == Type::kDropType) return SchemaChange{.dropped_types = {alteration.text}};
  return SchemaChange{.dropped_predicates = {alteration.text}};
}

void AppendIriOf(std::string_view predicate, Column& iris) {
  iris.Append(iris.arena().Make(Kind::kName, IriOfPredicate(predicate)));
}

Status TryAlter(RequestContext& context, Cluster& cluster, SchemaChange change, bool drops_data) {
  HG_ASSIGN_OR_RETURN(const auto snapshot, cluster.TakeSnapshot(context));
  std::erase_if(change.predicates, [](const auto& entry) { return entry.name == kTypePredicate; });
  if (change.drop_all || snapshot->schema().Find(kTypePredicate) == nullptr) {
    change.predicates.push_back(dql::TypePredicateSchema());
  }
  Column iris;
  for (const PredicateSchema& predicate : change.predicates) AppendIriOf(predicate.name, iris);
  // An open predicate has statements but no entry, so what is dropped is cleared by its id.
  for (const std::string& name : change.dropped_predicates) AppendIriOf(name, iris);
  HG_ASSIGN_OR_RETURN(const Column ids, cluster.Bind(context, iris));
  size_t row = 0;
  for (PredicateSchema& predicate : change.predicates) predicate.id = ids[row++].payload;
  WriteSet writes{.clear_default_graph = drops_data};
  for (; row < ids.size(); ++row) writes.tablets[ids[row].payload].clear_default_graph = true;

  ReadTracker tracker;
  SnapshotEngine engine(context, *snapshot, {}, &tracker);
  HG_RETURN_IF_ERROR(dql::CheckDeclarations(engine, change));
  HG_ASSIGN_OR_RETURN(ReadSet reads,
                      tracker.Resolve(context, snapshot->names(), snapshot->id_limit()));
  reads.schema_epoch = snapshot->schema().epoch();
  return cluster.Alter(context, change, writes, reads, snapshot->timestamp()).status();
}

Status PollIndexes(RequestContext& context, Cluster& cluster, const SchemaChange& change) {
  constexpr std::chrono::microseconds kLongestPause{50'000};
  for (std::chrono::microseconds pause{250};; pause = std::min(2 * pause, kLongestPause)) {
    HG_ASSIGN_OR_RETURN(const auto snapshot, cluster.TakeSnapshot(context));
    const auto built = [&](const PredicateSchema& declared) {
      const PredicateSchema* now = snapshot->schema().Find(declared.name);
      return now == nullptr || std::ranges::all_of(now->indexes, &IndexSchema::ready);
    };
    if (std::ranges::all_of(change.predicates, built)) return OkStatus();
    HG_RETURN_IF_ERROR(context.Check());
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace

Status AwaitIndexes(RequestContext& context, Cluster& cluster, const SchemaChange& change) {
  const Status built = PollIndexes(context, cluster, change);
  // The change has been committed, and any other code would tell the client that it has not.
  return built.ok() ? built : UnknownOutcome("{}", Message(built));
}

Status DqlService::Alter(RequestContext& context, const DqlAlteration& alteration) {
  HG_ASSIGN_OR_RETURN(const SchemaChange change, ChangeOf(alteration));
  const bool drops_data = change.drop_all || alteration.type == DqlAlteration::Type::kDropData;
  HG_RETURN_IF_ERROR(turns_.RetryConflicts(
      context, [&] { return TryAlter(context, cluster_, change, drops_data); }));
  if (alteration.background || change.predicates.empty()) return OkStatus();
  return WithContext(AwaitIndexes(context, cluster_, change),
                     "the schema has changed, but its indexes are still being built");
}

}  // namespace hopgraph

#include "coordinator/dql_translation.h"

#include <algorithm>

#include "coordinator/dql_destination.h"

namespace hopgraph {
namespace {

// True if a written predicate has in `after` another entry than the one that it was translated by.
bool WrittenSchemaChanged(const WriteSet& writes, std::span<const PredicateSchema> inferred,
                          const SchemaView& before, const SchemaView& after) {
  std::vector<NodeId> new_ids;
  for (const PredicateSchema& predicate : inferred) new_ids.push_back(predicate.id);
  std::ranges::sort(new_ids);
  return std::ranges::any_of(writes.tablets, [&](const auto& tablet) {
    if (std::ranges::binary_search(new_ids, tablet.first)) return false;
    const PredicateSchema* old_entry = before.Find(tablet.first);
    const PredicateSchema* new_entry = after.Find(tablet.first);
    return old_entry != nullptr && new_entry != nullptr ? *old_entry != *new_entry
                                                        : old_entry != new_entry;
  });
}

// Fails with Aborted if the schema has moved on.
StatusOr<TranslatedMutations> TranslateUnder(RequestContext& context, Cluster& cluster,
                                             std::span<const dql::Mutation> mutations,
                                             const std::shared_ptr<const SchemaView>& schema) {
  ClusterDestination destination(context, cluster);
  dql::EdgeWriter writer(context, destination, *schema);
  std::vector<WriteSet> steps;
  for (const dql::Mutation& mutation : mutations) {
    HG_ASSIGN_OR_RETURN(steps.emplace_back(), writer.Translate(mutation.erase, mutation.set));
  }
  TranslatedMutations result{
      .writes = WriteSet::Sequence(std::move(steps)),
      .schema = schema,
      .new_nodes = {writer.blank_nodes().begin(), writer.blank_nodes().end()}};
  if (writer.inferred().empty()) return result;
  HG_ASSIGN_OR_RETURN(result.schema, destination.Declare(writer.inferred(), *schema));
  if (WrittenSchemaChanged(result.writes, writer.inferred(), *schema, *result.schema)) {
    return Aborted("the schema has changed");
  }
  return result;
}

}  // namespace

StatusOr<TranslatedMutations> TranslateMutations(RequestContext& context, Cluster& cluster,
                                                 std::span<const dql::Mutation> mutations,
                                                 std::shared_ptr<const SchemaView> schema) {
  while (true) {
    StatusOr<TranslatedMutations> result = TranslateUnder(context, cluster, mutations, schema);
    if (absl::IsInvalidArgument(result.status())) {
      // A refusal counts only under the newest schema. Taking a snapshot makes that known.
      HG_ASSIGN_OR_RETURN(const auto newest, cluster.TakeSnapshot(context));
      if (newest->schema().epoch() == schema->epoch()) return result;
    } else if (!absl::IsAborted(result.status())) {
      return result;
    }
    HG_RETURN_IF_ERROR(context.Check());
    schema = cluster.KnownSchema(context.space());
  }
}

}  // namespace hopgraph

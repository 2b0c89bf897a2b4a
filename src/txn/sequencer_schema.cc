// The sequencer's side of the schema.
#include <algorithm>
#include <map>

#include "catalog/schema_codec.h"
#include "txn/alteration.h"
#include "txn/sequencer.h"
#include "txn/write_check.h"

namespace hopgraph {

Footprint Sequencer::FootprintOf(Namespace space, const WriteSet& writes,
                                 Footprint::Use use) const {
  // If this schema is no longer the newest for a predicate of `writes`, the commit is aborted.
  return Footprint::Of(space, writes, *replica_.catalog().Schema(space), use, history_.most_rows());
}

Status Sequencer::CheckSchema(Namespace space, const WriteSet& writes, uint64_t epoch) const {
  const SchemaHistory& schemas = replica_.catalog().Schemas(space);
  for (const auto& [predicate, tablet] : writes.tablets) {
    if (schemas.ChangedAfter(predicate, epoch)) return SchemaMoved();
  }
  return OkStatus();
}

StatusOr<std::shared_ptr<const SchemaView>> Sequencer::Alter(RequestContext& context,
                                                             const SchemaChange& change,
                                                             const WriteSet& writes,
                                                             const ReadSet& reads,
                                                             Timestamp read_at) {
  HG_RETURN_IF_ERROR(CheckWellFormed(writes));
  HG_RETURN_IF_ERROR(Fence());
  const Namespace space = context.space();
  const Catalog& catalog = replica_.catalog();
  std::string encoded;
  EncodeSchemaChange(change, encoded);
  Catalog::Version version = 0;
  // Alone, so that the catalog holds every change before this one, and the next writer sees it.
  const GroupWriter::Options options{&context, encoded.size() + writes.bytes(), true};
  HG_RETURN_IF_ERROR(WriteThawed(options, writes, [&](std::string& group) -> Status {
    HG_RETURN_IF_ERROR(CheckCommit(space, writes, reads, read_at));
    HG_ASSIGN_OR_RETURN(
        const Alteration alteration,
        Alteration::Of(catalog, freezer_, space, change, writes, reads.schema_epoch));
    version = catalog.version();
    if (!alteration.changes_schema() && alteration.writes.empty()) return OkStatus();
    HG_ASSIGN_OR_RETURN(const std::string body, CheckAndEncode(alteration.writes));
    HG_ASSIGN_OR_RETURN(const Timestamp at, Record(space, FootprintOf(space, alteration.writes,
                                                                      Footprint::Use::kRecord)));
    for (const PredicateSchema& predicate : alteration.change.predicates) {
      if (predicate.upsert || predicate.unique) history_.Blur(space, predicate.id);
    }
    if (alteration.drops_passwords) passwords_dropped_at_ = at;

    const std::string changes = CatalogChanges(space, alteration);
    version += changes.size();
    AddCatalogChanges(changes, group);
    const std::string reindexed = EncodePredicates(alteration.reindexed);
    EncodeEntry({LogEntry::Type::kSetIndexes, space, 0, at, reindexed}, group);
    EncodeEntry({LogEntry::Type::kCommit, space, 0, at, body}, group);
    return OkStatus();
  }));
  return catalog.Schema(space, version);
}

std::string Sequencer::CatalogChanges(Namespace space, const Alteration& alteration) {
  std::string changes;
  if (alteration.writes.clear_default_graph) EncodeTabletsEmptied(space, changes);
  // A declared predicate gets its tablet at once, so that some server keeps its indexes.
  for (const PredicateSchema& predicate : alteration.change.predicates) {
    placer_.Reserve(space, predicate.id, changes);
  }
  for (const auto& [predicate, tablet] : alteration.writes.tablets) {
    placer_.Reserve(space, predicate, changes);
    if (tablet.clear_default_graph) EncodeTabletFilled(space, predicate, false, changes);
    if (tablet.inserted.size() > 0) EncodeTabletFilled(space, predicate, true, changes);
  }
  if (alteration.changes_schema()) EncodeSchemaChanged(space, alteration.change, changes);
  return changes;
}

Status Sequencer::PublishIndexes(BuildSource builds_of) {
  const Catalog& catalog = replica_.catalog();
  for (const Namespace space : catalog.SchemaSpaces()) {
    std::map<ServerId, std::vector<IndexBuild>> reports;
    const auto has = [&](ServerId server, const IndexBuild& wanted) {
      const auto [report, is_new] = reports.try_emplace(server);
      if (is_new) report->second = builds_of(space, server, ingested_at_);
      return std::ranges::any_of(report->second, [&](const IndexBuild& build) {
        return build.complete && build.predicate == wanted.predicate &&
               build.tokenizer == wanted.tokenizer;
      });
    };
    // One copy of each piece is enough, since the others scan the values until they have theirs.
    const auto is_complete = [&](const IndexBuild& build) {
      return std::ranges::all_of(
          catalog.PiecesOf({space, build.predicate}), [&](const TabletPiece& piece) {
            return std::ranges::any_of(catalog.Members(piece.holders),
                                       [&](ServerId server) { return has(server, build); });
          });
    };
    std::vector<IndexBuild> complete;
    for (const NodeId id : catalog.Schemas(space).Building()) {
      if (freezer_.Contains({space, id})) continue;
      const PredicateSchema* predicate = catalog.Schema(space)->Find(id);
      for (const Tokenizer tokenizer : TokenIndexesOf(predicate)) {
        const IndexBuild build{space, id, tokenizer};
        const IndexSchema* index = predicate->Index(tokenizer);
        if (!index->ready && is_complete(build)) complete.push_back(build);
      }
    }
    if (complete.empty()) continue;
    HG_RETURN_IF_ERROR(WriteRetriable({.alone = true}, [&](std::string& group) {
      AddReadyIndexes(space, complete, group);
      return OkStatus();
    }));
  }
  return OkStatus();
}

void Sequencer::AddReadyIndexes(Namespace space, std::span<const IndexBuild> complete,
                                std::string& group) const {
  const std::shared_ptr<const SchemaView> schema = replica_.catalog().Schema(space);
  std::map<NodeId, PredicateSchema> updated;
  for (const IndexBuild& build : complete) {
    const PredicateSchema* predicate = schema->Find(build.predicate);
    const IndexSchema* known = predicate != nullptr ? predicate->Index(build.tokenizer) : nullptr;
    if (known == nullptr || known->ready) continue;
    PredicateSchema& copy = updated.try_emplace(build.predicate, *predicate).first->second;
    for (IndexSchema& index : copy.indexes) index.ready |= index.tokenizer == build.tokenizer;
  }
  if (updated.empty()) return;
  SchemaChange change;
  for (auto& [id, predicate] : updated) change.predicates.push_back(std::move(predicate));
  std::string changes;
  EncodeSchemaChanged(space, change, changes);
  AddCatalogChanges(changes, group);
}

}  // namespace hopgraph

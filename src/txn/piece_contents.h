// What a piece holds: read in chunks to be copied or erased, and hashed to be compared.
#pragma once

#include <array>
#include <optional>

#include "base/request_context.h"
#include "catalog/family.h"
#include "catalog/placement.h"
#include "catalog/write_set.h"
#include "dictionary/dictionary.h"
#include "storage/list_reader.h"

namespace hopgraph {

// All that a piece holds from some subject through `last`.
struct PieceChunk {
  NodeId last = 0;
  TabletWrites statements;  // As insertions, with their facets.
  Column names;             // Or, of the dictionary, the names from the first id that has one.
};

// Each reads the first few megabytes of `subjects`. A subject's statements are never divided.
StatusOr<PieceChunk> ReadStatementChunk(const StoreView& view, NodeId predicate,
                                        SubjectRange subjects);
StatusOr<PieceChunk> ReadNameChunk(const Dictionary& dictionary, Namespace space, NodeId id_limit,
                                   SubjectRange ids);

// How many of `ids` are bound to a name.
uint64_t CountNames(SubjectRange ids, NodeId id_limit);

// Leaves out what concerns other subjects.
void KeepSubjects(const SubjectRanges& subjects, TabletWrites& writes);

// Does not depend on how the entries are cut into blocks or deltas.
struct PieceHash {
  uint64_t statements = 0;
  uint64_t hash = 0;  // Of the lists in both directions, and the facets.
  // Of each token index that is complete, which replicas reach at different times.
  std::array<std::optional<uint64_t>, kFamilyTokenizers.size()> indexes;
};

// Hashes all that `view` shows of the predicate.
StatusOr<PieceHash> HashStatements(const RequestContext& context, const StoreView& view,
                                   NodeId predicate);
StatusOr<PieceHash> HashNames(const RequestContext& context, const Dictionary& dictionary,
                              NodeId id_limit, SubjectRange ids);

}  // namespace hopgraph

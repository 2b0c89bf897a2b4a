#include "txn/piece_contents.h"

#include <algorithm>

#include "dictionary/name_index.h"
#include "postings/entries.h"

namespace hopgraph {
namespace {

// Commits wait while a chunk is written, which takes a few milliseconds at these sizes.
constexpr size_t kChunkEntries = 32 << 10;
constexpr size_t kChunkBytes = 4 << 20;
constexpr size_t kChunkNames = 8 << 10;

// The entries of `subjects` in a family that they key. If `bounded`, it lowers subjects.last where
// the entries are enough for a chunk.
StatusOr<Entries> ReadLists(const StoreView& view, NodeId predicate, Family family,
                            SubjectRange& subjects, bool bounded) {
  HG_ASSIGN_OR_RETURN(const std::unique_ptr<ListReader> reader, view.Read(predicate, family));
  const BlockRange blocks =
      reader->BlocksBetween(Term::Node(subjects.first), Term::Node(subjects.last));
  Entries entries;
  for (size_t index = blocks.begin; index < blocks.end; ++index) {
    HG_ASSIGN_OR_RETURN(const auto block, reader->BlockAt(index));
    for (size_t list = 0; list < block->keys.size(); ++list) {
      const Term subject = block->keys[list];
      if (!subjects.Contains(subject.payload)) continue;
      if (bounded && (entries.size() >= kChunkEntries || entries.bytes() >= kChunkBytes) &&
          subject != entries.keys[entries.size() - 1]) {
        subjects.last = subject.payload - 1;
        return entries;
      }
      for (size_t row = block->offsets[list]; row < block->offsets[list + 1]; ++row) {
        entries.AppendCopy(
            {subject, block->targets[row], block->extras.empty() ? Term() : block->extras[row]});
      }
    }
  }
  return entries;
}

Selection RowsWithin(const SubjectRanges& subjects, const Column& column) {
  Selection rows;
  for (uint32_t row = 0; row < column.size(); ++row) {
    if (subjects.Contains(column[row].payload)) rows.push_back(row);
  }
  return rows;
}

void KeepRows(const Selection& rows, Statements& statements) {
  statements = {statements.graphs.Gather(rows), statements.subjects.Gather(rows),
                statements.objects.Gather(rows)};
}

uint64_t FoldIn(uint64_t hash, Term term) {
  hash = MixBits(hash + static_cast<uint64_t>(term.kind) + 1);
  if (!HasText(term.kind)) return MixBits(hash + term.payload);
  return MixBits(MixBits(hash + StableNameHash(term.text().value())) +
                 StableNameHash(term.text().annotation()));
}

// Returns the number of entries.
StatusOr<uint64_t> HashFamily(const RequestContext& context, ListReader& reader, uint64_t& hash) {
  uint64_t entries = 0;
  for (size_t index = 0; index < reader.block_count(); ++index) {
    HG_RETURN_IF_ERROR(context.Check());
    HG_ASSIGN_OR_RETURN(const auto block, reader.BlockAt(index));
    for (size_t list = 0; list < block->keys.size(); ++list) {
      for (size_t row = block->offsets[list]; row < block->offsets[list + 1]; ++row) {
        hash = FoldIn(FoldIn(hash, block->keys[list]), block->targets[row]);
        if (!block->extras.empty()) hash = FoldIn(hash, block->extras[row]);
      }
    }
    entries += block->targets.size();
  }
  hash = MixBits(hash + entries);
  return entries;
}

}  // namespace

StatusOr<PieceChunk> ReadStatementChunk(const StoreView& view, NodeId predicate,
                                        SubjectRange subjects) {
  HG_ASSIGN_OR_RETURN(Entries edges, ReadLists(view, predicate, Family::kForward, subjects, true));
  HG_ASSIGN_OR_RETURN(Entries quads,
                      ReadLists(view, predicate, Family::kNamedForward, subjects, true));
  HG_ASSIGN_OR_RETURN(const Entries facets,
                      ReadLists(view, predicate, Family::kFacets, subjects, false));
  const std::span<const NodeId> keys = edges.keys.payloads();
  edges = edges.Slice(0, std::ranges::upper_bound(keys, subjects.last) - keys.begin());

  PieceChunk chunk{subjects.last};
  for (size_t row = 0, next = 0; !facets.empty() && row < edges.size(); ++row) {
    const bool has = next < facets.size() && facets.keys[next] == edges.keys[row] &&
                     facets.targets[next] == edges.targets[row];
    chunk.statements.facets.AppendCopy(has ? facets.extras[next++] : Term());
  }
  Statements& all = chunk.statements.inserted;
  all = {Column::Repeat({}, edges.size()), std::move(edges.keys), std::move(edges.targets)};
  if (quads.empty()) return chunk;
  const Entries by_graph =
      SortDistinct({std::move(quads.extras), std::move(quads.keys), std::move(quads.targets)});
  all.graphs.AppendCopies(by_graph.keys);
  all.subjects.AppendCopies(by_graph.targets);
  all.objects.AppendCopies(by_graph.extras);
  return chunk;
}

uint64_t CountNames(SubjectRange ids, NodeId id_limit) {
  const NodeId first = std::max(ids.first, kFirstNodeId);
  const NodeId last = std::min(ids.last, id_limit - 1);
  return first > last ? 0 : last - first + 1;
}

StatusOr<PieceChunk> ReadNameChunk(const Dictionary& dictionary, Namespace space, NodeId id_limit,
                                   SubjectRange ids) {
  const NodeId first = std::max(ids.first, kFirstNodeId);
  const uint64_t left = CountNames(ids, id_limit);
  HG_ASSIGN_OR_RETURN(Column names,
                      dictionary.ReadBound(space, first, std::min(left, kChunkNames)));
  const NodeId last = names.size() == left ? ids.last : first + names.size() - 1;
  return PieceChunk{.last = last, .names = std::move(names)};
}

void KeepSubjects(const SubjectRanges& subjects, TabletWrites& writes) {
  if (subjects.all()) return;
  const Selection cleared = RowsWithin(subjects, writes.cleared.subjects);
  writes.cleared = {writes.cleared.subjects.Gather(cleared),
                    writes.cleared.languages.Gather(cleared)};
  KeepRows(RowsWithin(subjects, writes.erased.subjects), writes.erased);
  const Selection inserted = RowsWithin(subjects, writes.inserted.subjects);
  const uint32_t* first_named =
      std::lower_bound(inserted.begin(), inserted.end(), writes.facets.size());
  writes.facets = writes.facets.Gather({inserted.begin(), first_named});
  KeepRows(inserted, writes.inserted);
}

StatusOr<PieceHash> HashStatements(const RequestContext& context, const StoreView& view,
                                   NodeId predicate) {
  PieceHash piece;
  for (size_t number = 0; number < static_cast<size_t>(Family::kFirstTokens); ++number) {
    const auto family = static_cast<Family>(number);
    HG_ASSIGN_OR_RETURN(const auto reader, view.Read(predicate, family));
    HG_ASSIGN_OR_RETURN(const uint64_t entries, HashFamily(context, *reader, piece.hash));
    if (family == Family::kForward || family == Family::kNamedForward) piece.statements += entries;
  }
  for (size_t i = 0; i < kFamilyTokenizers.size(); ++i) {
    HG_ASSIGN_OR_RETURN(const auto reader, view.ReadIndex(predicate, kFamilyTokenizers[i]));
    if (!reader) continue;
    HG_RETURN_IF_ERROR(HashFamily(context, *reader, piece.indexes[i].emplace(0)).status());
  }
  return piece;
}

StatusOr<PieceHash> HashNames(const RequestContext& context, const Dictionary& dictionary,
                              NodeId id_limit, SubjectRange ids) {
  PieceHash piece;
  while (true) {
    HG_RETURN_IF_ERROR(context.Check());
    HG_ASSIGN_OR_RETURN(const PieceChunk chunk,
                        ReadNameChunk(dictionary, context.space(), id_limit, ids));
    for (size_t row = 0; row < chunk.names.size(); ++row) {
      piece.hash = FoldIn(piece.hash, chunk.names[row]);
    }
    piece.statements += chunk.names.size();
    if (chunk.last == ids.last) return piece;
    ids.first = chunk.last + 1;
  }
}

}  // namespace hopgraph

#include "storage/block_cutter.h"

#include <algorithm>
#include <string>

#include "storage/block.h"
#include "storage/summary.h"

namespace hopgraph::storage {
namespace {

constexpr size_t kUnderfullShare = 4;

bool MayHaveText(const Column& column) {
  return !column.empty() && (!column.uniform() || HasText(column.kind(0)));
}

// The end of the longest run from `begin`, up to `end`, whose text fits in `limit` bytes.
size_t EndWithinText(const Entries& entries, size_t begin, size_t end, size_t limit) {
  if (!MayHaveText(entries.keys) && !MayHaveText(entries.targets) && !MayHaveText(entries.extras)) {
    return end;
  }
  size_t bytes = 0;
  for (size_t row = begin; row < end; ++row) {
    const Entry entry = entries[row];
    bytes += TextBytes(entry.target) + TextBytes(entry.extra);
    if (row == begin || entry.key != entries.keys[row - 1]) bytes += TextBytes(entry.key);
    if (bytes > limit) return row;
  }
  return end;
}

size_t EndOfBlock(const Entries& entries, size_t begin, const StoreOptions& options) {
  const size_t left = entries.size() - begin;
  const size_t blocks = (left + options.block_entries - 1) / options.block_entries;
  size_t end = begin + (left + blocks - 1) / blocks;
  end = std::max(begin + 1, EndWithinText(entries, begin, end, options.block_text_bytes));
  if (end == entries.size()) return end;
  for (size_t cut = end; cut > begin + (end - begin) / 2; --cut) {
    if (entries.keys[cut - 1] != entries.keys[cut]) return cut;
  }
  return end;
}

}  // namespace

StatusOr<size_t> CutBlocks(const Entries& entries, Family family, const StoreOptions& options,
                           bool more_follow, Bound& bound, BlockSink sink) {
  std::string encoded;
  size_t begin = 0;
  while (begin < entries.size()) {
    const size_t end = EndOfBlock(entries, begin, options);
    const bool last = end == entries.size();
    if (last && more_follow) break;
    const ListBatch lists = GroupByKey(entries, begin, end);
    encoded.clear();
    EncodeBlock(lists, encoded);
    Outline outline{bound, {}, end - begin};
    EncodeSummary(lists, family, outline.summary);
    HG_RETURN_IF_ERROR(sink(encoded, std::move(outline)));
    if (!last) bound = Bound::Between(entries[end - 1], entries[end]);
    begin = end;
  }
  return begin;
}

bool IsUnderfull(const Entries& entries, const StoreOptions& options) {
  return entries.size() * kUnderfullShare <= options.block_entries &&
         EndWithinText(entries, 0, entries.size(), options.block_text_bytes / kUnderfullShare) ==
             entries.size();
}

}  // namespace hopgraph::storage

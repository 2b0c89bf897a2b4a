#include "dictionary/dictionary.h"

#include <fmt/format.h>

#include <vector>
#include "dictionary/id_cache.h"
#include "dictionary/name_cache.h"
#include "dictionary/name_index.h"
#include "dictionary/name_pages.h"

namespace hopgraph {
namespace {

class StoredDictionary final : public Dictionary {
 public:
  StoredDictionary(const kv::Database& database, MemoryBudget& budget)
      : database_(database),
        index_(database, budget),
        ids_(budget),
        shown_names_(budget),
        bound_names_(budget) {}

  StatusOr<Column> ToIds(RequestContext& context, const Column& terms, NodeId id_limit) override {
    return ids_.Resolve(context.space(), terms, id_limit,
                        [&](const Column& names) { return LookUp(context, names); });
  }

  StatusOr<Column> ToNames(RequestContext& context, const Column& terms) override {
    const auto fetch = [&](const Column& nodes, NameCache::Sink add) {
      return ReadPages(context, nodes, [&](NodeId id, std::string_view name) {
        if (!name.starts_with(kBlankName)) return add(id, name);
        fmt::memory_buffer label;
        fmt::format_to(fmt::appender(label), "_:b{}", id);
        add(id, {label.data(), label.size()});
      });
    };
    return shown_names_.Resolve(context, terms, fetch);
  }

  Status Bind(Namespace space, NodeId first, const Column& names, kv::Batch& batch) override {
    if ((names.kinds() & ~KindBit(Kind::kName)) != 0) return Internal("only names can be bound");
    NameIndex::Add(space, first, names, batch);
    const auto put = [&](std::string_view key, std::string_view value) {
      batch.Put(key, value);
      return OkStatus();
    };
    SegmentEncoder encoder(space, first);
    for (size_t row = 0; row < names.size(); ++row) {
      HG_RETURN_IF_ERROR(encoder.Add(names[row].text().value(), put));
    }
    return encoder.Flush(put);
  }

  StatusOr<Column> ReadBound(Namespace space, NodeId first, size_t most) const override {
    constexpr size_t kMostBytes = 4 << 20;
    Column names;
    while (names.size() < most && names.bytes() < kMostBytes) {
      const NodeId next = first + names.size();
      HG_RETURN_IF_ERROR(
          ReadNamePage(database_, space, next / kIdsPerPage, [&](NodeId id, std::string_view name) {
            if (id != first + names.size() || names.size() == most) return;
            names.Append(names.arena().Make(
                Kind::kName, name == kBlankName ? fmt::format("{}n{}", kBlankName, id) : name));
          }));
      if (first + names.size() == next) return NotFound("node {} has no name", next);
    }
    return names;
  }

  Status ErasePage(Namespace space, NodeId id, kv::Batch& batch) override {
    const uint64_t page = id / kIdsPerPage;
    std::vector<uint64_t> hashes;
    HG_RETURN_IF_ERROR(ReadNamePage(database_, space, page, [&](NodeId, std::string_view name) {
      hashes.push_back(StableNameHash(name));
    }));
    for (const uint64_t hash : hashes) {
      HG_RETURN_IF_ERROR(
          index_.Remove(space, hash, page * kIdsPerPage, (page + 1) * kIdsPerPage, batch));
    }
    return EraseNamePage(database_, space, page, batch);
  }

 private:
  // Visits the pages of `nodes`, which ascend, once each.
  Status ReadPages(RequestContext& context, const Column& nodes, NameCache::Sink visit) const {
    const std::span<const NodeId> ids = nodes.payloads();
    for (size_t i = 0; i < ids.size(); ++i) {
      const uint64_t page = ids[i] / kIdsPerPage;
      if (i > 0 && page == ids[i - 1] / kIdsPerPage) continue;
      HG_RETURN_IF_ERROR(context.Check());
      HG_RETURN_IF_ERROR(ReadNamePage(database_, context.space(), page, visit));
    }
    return OkStatus();
  }

  // Takes from the index only the ids whose stored name is the one asked for.
  StatusOr<Column> LookUp(RequestContext& context, const Column& names) {
    HG_ASSIGN_OR_RETURN(const auto candidates, index_.Find(context.space(), names));
    Column for_iris;
    Column for_blanks;
    for (const auto [row, id] : candidates) {
      const bool blank = names[row].is_blank_name();
      for_iris.Append(blank ? Term() : Term::Node(id));
      for_blanks.Append(blank ? Term::Node(id) : Term());
    }
    HG_ASSIGN_OR_RETURN(const Column iris, ToNames(context, for_iris));
    const auto fetch = [&](const Column& nodes, NameCache::Sink add) {
      return ReadPages(context, nodes, add);
    };
    HG_ASSIGN_OR_RETURN(const Column blanks, bound_names_.Resolve(context, for_blanks, fetch));
    Column result = names;
    for (size_t i = 0; i < candidates.size(); ++i) {
      const auto [row, id] = candidates[i];
      if (names[row] == iris[i] || names[row] == blanks[i]) result.Set(row, Term::Node(id));
    }
    return result;
  }

  const kv::Database& database_;
  NameIndex index_;
  IdCache ids_;
  NameCache shown_names_;
  NameCache bound_names_;  // Differ from the shown ones for blank nodes, and serve only for those.
};

}  // namespace

StatusOr<std::unique_ptr<Dictionary>> Dictionary::Open(kv::Database& database,
                                                       MemoryBudget& budget) {
  return std::make_unique<StoredDictionary>(database, budget);
}

}  // namespace hopgraph

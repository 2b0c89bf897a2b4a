#include "storage/tablet_builder.h"

#include <algorithm>
#include <array>
#include <deque>
#include <functional>
#include <mutex>
#include <queue>
#include <string>

#include "base/bytes.h"
#include "storage/block_cutter.h"
#include "storage/keys.h"
#include "storage/predicate_index.h"
#include "storage/table_summary.h"

namespace hopgraph {
namespace storage {
namespace {

// Entries are gathered until they make this many blocks, so that the blocks come out nearly full.
constexpr size_t kBlocksPerCut = 16;

using TableOpener = std::function<StatusOr<std::unique_ptr<kv::TableWriter>>()>;

// Writes families, in ascending order, to one table file, which it creates on first use.
class FamilyFile {
 public:
  FamilyFile(TableOpener open, const StoreOptions& options)
      : open_(std::move(open)), options_(options) {}

  const std::vector<FamilyId>& families() const { return families_; }

  Status Put(std::string_view key, std::string_view value) {
    if (!table_) {
      HG_ASSIGN_OR_RETURN(table_, open_());
    }
    return table_->Put(key, value);
  }

  Status Add(const FamilyId& id, const Entries& entries) {
    if (families_.empty() || families_.back() != id) {
      HG_CHECK(families_.empty() || families_.back() < id);
      HG_RETURN_IF_ERROR(EndFamily());
      families_.push_back(id);
    }
    gathered_.AppendCopies(entries);
    const size_t array_bytes = gathered_.size() * sizeof(Entry);
    const bool enough =
        gathered_.size() >= kBlocksPerCut * options_.block_entries ||
        gathered_.bytes() >= array_bytes + kBlocksPerCut * options_.block_text_bytes;
    return enough ? Cut(/*more_follow=*/true) : OkStatus();
  }

  Status Finish() {
    HG_RETURN_IF_ERROR(EndFamily());
    return table_ ? table_->Finish() : OkStatus();
  }

 private:
  Status Cut(bool more_follow) {
    const FamilyId& id = families_.back();
    HG_ASSIGN_OR_RETURN(const size_t written,
                        CutBlocks(gathered_, id.family, options_, more_follow, bound_,
                                  [&](std::string_view encoded, const Outline& outline) {
                                    const uint64_t number = outlines_.size();
                                    EncodeOutline(outline, outlines_.emplace_back());
                                    return Put(RecordKey(id, Record::kBlock, number), encoded);
                                  }));
    Entries rest;
    rest.AppendCopies(gathered_.Slice(written, gathered_.size()));
    gathered_ = std::move(rest);
    return OkStatus();
  }

  Status EndFamily() {
    if (families_.empty()) return OkStatus();
    HG_RETURN_IF_ERROR(Cut(/*more_follow=*/false));
    for (size_t number = 0; number < outlines_.size(); ++number) {
      HG_RETURN_IF_ERROR(
          Put(RecordKey(families_.back(), Record::kOutline, number), outlines_[number]));
    }
    outlines_.clear();
    bound_ = {};
    return OkStatus();
  }

  const TableOpener open_;
  const StoreOptions options_;
  std::unique_ptr<kv::TableWriter> table_;
  std::vector<FamilyId> families_;

  // Of the last family.
  Entries gathered_;
  Bound bound_;
  std::vector<std::string> outlines_;
};

// What a tablet builder leaves for the store builder.
struct Built : TableSummary {
  explicit Built(MemoryBudget& budget) : memory(budget) {}

  Reservation memory;
};

Position PositionOfKeys(Family family) {
  if (family == Family::kByGraph) return Position::kGraph;
  return family == Family::kForward || family == Family::kNamedForward ? Position::kSubject
                                                                       : Position::kObject;
}

class FileTabletBuilder final : public TabletBuilder {
 public:
  FileTabletBuilder(FamilyFile file, Namespace space, Built& built)
      : file_(std::move(file)), space_(space), built_(built) {}

  Status Add(NodeId predicate, Family family, const Entries& entries) override {
    if (entries.empty()) return OkStatus();
    if (IsTokenFamily(family)) return InvalidArgument("the store builds token families itself");
    const FamilyId id{space_, predicate, family};
    const bool begins = file_.families().empty() || file_.families().back() != id;
    if (predicate >= kFirstNodeId && family < Family::kFacets) {
      HG_RETURN_IF_ERROR(NoteBuckets(id, begins, entries.keys));
    }
    return file_.Add(id, entries);
  }

  Status Finish() override {
    built_.families = file_.families();
    return file_.Finish();
  }

 private:
  Status NoteBuckets(const FamilyId& id, bool begins, const Column& keys) {
    const Position position = PositionOfKeys(id.family);
    std::vector<BucketRun>& runs = built_.runs[static_cast<size_t>(position)];
    if (begins) {
      runs.push_back({id.predicate, {}});
      last_bucket_ = 0;
    }
    std::string& steps = runs.back().steps;
    const size_t capacity = steps.capacity();
    for (size_t row = 0; row < keys.size() && keys.kind(row) == Kind::kNode; ++row) {
      const uint64_t bucket = IndexBucket(keys[row].payload, position);
      if (bucket == last_bucket_ && !steps.empty()) continue;
      PutVarint(steps, bucket - last_bucket_);
      last_bucket_ = bucket;
    }
    return built_.memory.Grow(steps.capacity() - capacity);
  }

  FamilyFile file_;
  const Namespace space_;
  Built& built_;
  uint64_t last_bucket_ = 0;
};

class StreamedTabletBuilder final : public TabletBuilder {
 public:
  StreamedTabletBuilder(std::unique_ptr<TableDestination> destination, Namespace space,
                        MemoryBudget& budget, const StoreOptions& options)
      : destination_(std::move(destination)),
        built_(budget),
        builder_({[this] { return OpenTable(); }, options}, space, built_) {}

  Status Add(NodeId predicate, Family family, const Entries& entries) override {
    return builder_.Add(predicate, family, entries);
  }

  Status Finish() override {
    HG_RETURN_IF_ERROR(builder_.Finish());
    return built_.families.empty() ? OkStatus() : destination_->Finish(EncodeTableSummary(built_));
  }

 private:
  StatusOr<std::unique_ptr<kv::TableWriter>> OpenTable() {
    return kv::StreamTable(std::bind_front(&TableDestination::Append, destination_.get()));
  }

  const std::unique_ptr<TableDestination> destination_;
  Built built_;
  FileTabletBuilder builder_;
};

class FileStoreBuilder final : public StoreBuilder {
 public:
  FileStoreBuilder(const kv::Database& database, std::filesystem::path folder, Namespace space,
                   MemoryBudget& budget, const StoreOptions& options)
      : database_(database),
        folder_(std::move(folder)),
        space_(space),
        budget_(budget),
        options_(options) {}

  std::unique_ptr<TabletBuilder> NewTabletBuilder() override {
    const std::lock_guard lock(mutex_);
    Built& built = built_.emplace_back(budget_);
    return std::make_unique<FileTabletBuilder>(NewFile(built_.size()), space_, built);
  }

  StatusOr<std::vector<std::filesystem::path>> Finish() override {
    const std::lock_guard lock(mutex_);
    std::vector<std::filesystem::path> files;
    std::vector<FamilyId> families;
    for (size_t number = 1; number <= built_.size(); ++number) {
      const Built& built = built_[number - 1];
      if (!built.families.empty()) files.push_back(PathOf(number));
      families.insert(families.end(), built.families.begin(), built.families.end());
    }
    if (families.empty()) return files;
    for (const Position position : kPositions) families.push_back(IndexId(position));
    std::ranges::sort(families);

    // The listings and the index come before every block of a predicate, so they share a file.
    FamilyFile file = NewFile(0);
    for (const FamilyId& id : families) HG_RETURN_IF_ERROR(file.Put(ListingKey(id), ""));
    for (const Position position : kPositions) HG_RETURN_IF_ERROR(WriteIndex(position, file));
    HG_RETURN_IF_ERROR(file.Finish());
    files.push_back(PathOf(0));
    return files;
  }

 private:
  std::filesystem::path PathOf(size_t number) const {
    return folder_ / fmt::format("tablets-{}.sst", number);
  }

  FamilyFile NewFile(size_t number) const {
    return {[this, number] { return database_.NewTable(PathOf(number)); }, options_};
  }

  FamilyId IndexId(Position position) const {
    return {space_, kPredicateIndex, IndexFamily(position)};
  }

  // Merges the runs into lists of predicates by bucket.
  Status WriteIndex(Position position, FamilyFile& file) const {
    struct Cursor {
      std::pair<uint64_t, NodeId> entry;
      ByteReader steps;

      bool operator>(const Cursor& other) const { return entry > other.entry; }
    };
    std::priority_queue<Cursor, std::vector<Cursor>, std::greater<>> cursors;
    const auto advance = [&](Cursor cursor) {
      cursor.entry.first += cursor.steps.Varint();
      if (cursor.steps.ok()) cursors.push(cursor);
    };
    for (const Built& built : built_) {
      for (const BucketRun& run : built.runs[static_cast<size_t>(position)]) {
        advance({{0, run.predicate}, ByteReader(run.steps)});
      }
    }
    while (!cursors.empty()) {
      Entries chunk;
      while (!cursors.empty() && chunk.size() < options_.block_entries) {
        const auto entry = cursors.top().entry;
        chunk.Append({Term::Node(entry.first), Term::Node(entry.second), {}});
        while (!cursors.empty() && cursors.top().entry == entry) {
          const Cursor cursor = cursors.top();
          cursors.pop();
          advance(cursor);
        }
      }
      HG_RETURN_IF_ERROR(file.Add(IndexId(position), chunk));
    }
    return OkStatus();
  }

  const kv::Database& database_;
  const std::filesystem::path folder_;
  const Namespace space_;
  MemoryBudget& budget_;
  const StoreOptions options_;

  std::mutex mutex_;
  std::deque<Built> built_;
};

}  // namespace
}  // namespace storage

std::unique_ptr<TabletBuilder> StreamTablets(std::unique_ptr<TableDestination> destination,
                                             Namespace space, MemoryBudget& budget,
                                             const StoreOptions& options) {
  return std::make_unique<storage::StreamedTabletBuilder>(std::move(destination), space, budget,
                                                          options);
}

std::unique_ptr<StoreBuilder> StoreBuilder::Make(const kv::Database& database,
                                                 const std::filesystem::path& folder,
                                                 Namespace space, MemoryBudget& budget,
                                                 const StoreOptions& options) {
  return std::make_unique<storage::FileStoreBuilder>(database, folder, space, budget, options);
}

}  // namespace hopgraph

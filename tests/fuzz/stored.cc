// What a store reads from its disk: columns, postings, blocks, deltas and the dictionary.
#include <map>

#include "dictionary/name_index.h"
#include "dictionary/name_pages.h"
#include "driver.h"
#include "storage/block.h"
#include "storage/change.h"
#include "storage/index_states.h"
#include "storage/outline.h"
#include "storage/summary.h"
#include "storage/table_summary.h"
#include "temporary_folder.h"
#include "term/column_codec.h"
#include "term/facets.h"

namespace hopgraph::fuzz {
namespace {

using namespace storage;  // NOLINT(google-build-using-namespace)
using Recoded = StatusOr<std::string>;

Recoded RecodeColumn(std::string_view bytes) {
  ByteReader in(bytes);
  HG_ASSIGN_OR_RETURN(const Column column, DecodeColumn(in));
  std::string out;
  EncodeColumn(column, out);
  ByteReader again(out);
  Require(DecodeColumn(again).value() == column && again.rest().empty());
  return out;
}

Recoded RecodeEntries(std::string_view bytes) {
  ByteReader in(bytes);
  HG_ASSIGN_OR_RETURN(const Entries entries, DecodeEntries(in));
  return Encoded(EncodeEntries, entries);
}

// The first byte is the number of additions.
bool CheckBlock(std::string_view bytes) {
  ByteReader in(bytes);
  const size_t additions = in.Byte() % 4;
  const auto decoded = DecodeBlock(in.rest(), additions);
  if (!Accepted(decoded.status(), absl::StatusCode::kDataLoss)) return false;
  const Block& block = **decoded;
  for (size_t list = 0; list < block.keys.size(); ++list) {
    const RowRange rows = block.Find(block.keys[list]);
    Require(rows.begin <= rows.end && rows.end <= block.targets.size());
    if (block.keys.Is(Kind::kNode)) Require(rows.begin == block.offsets[list] && !rows.empty());
    Require(block.NodeTargets(rows).size() <= rows.end - rows.begin);
  }
  const auto again = DecodeBlock(Encoded(EncodeBlock, block), 0);
  Require(again.ok() && (*again)->keys == block.keys && (*again)->offsets == block.offsets &&
          (*again)->targets == block.targets && (*again)->extras == block.extras);
  return true;
}

Recoded RecodeDelta(std::string_view bytes) {
  HG_ASSIGN_OR_RETURN(const DeltaPtr delta, DecodeDelta(Budget(), 1, bytes));
  return Encoded(EncodeDelta, *delta);
}

Recoded RecodeOutline(std::string_view bytes) {
  HG_ASSIGN_OR_RETURN(const Outline outline, DecodeOutline(bytes));
  return Encoded(EncodeOutline, outline);
}

Recoded RecodeTableSummary(std::string_view bytes) {
  HG_ASSIGN_OR_RETURN(const TableSummary summary, DecodeTableSummary(bytes));
  return EncodeTableSummary(summary);
}

bool CheckSummary(std::string_view bytes) {
  StatisticsBuilder builder;
  if (!Accepted(builder.Add(bytes), absl::StatusCode::kDataLoss)) return false;
  const FamilyStatistics statistics = std::move(builder).Finish();
  Require(statistics.keys <= statistics.entries && statistics.quantiles.size() <= 64);
  return true;
}

bool CheckIndexState(std::string_view bytes) {
  const StatusOr<IndexState> state = DecodeIndexState(bytes);
  if (!Accepted(state.status(), absl::StatusCode::kDataLoss)) return false;
  Require(DecodeIndexState(EncodeIndexState(*state)).value().since == state->since);
  return true;
}

bool CheckFacets(std::string_view bytes) {
  TextArena arena;
  const Term packed = arena.Make(Kind::kString, bytes);
  const std::vector<Facet> facets = UnpackFacets(packed, arena);
  if (!facets.empty()) Require(FindFacet(packed, facets[0].key, arena) == facets[0].value);
  return !facets.empty();
}

// A dictionary with a page of names and both kinds of index, in which one value can be replaced.
class SampleDictionary final : kv::TableWriter {
 public:
  SampleDictionary() {
    SegmentEncoder page(kDefaultNamespace, kFirstNodeId);
    const auto put = std::bind_front(&SampleDictionary::Put, this);
    for (const std::string_view name : {"x:alpha", "x:alps", "y:beta"}) {
      names_.AppendCopy(OwnedTerm::Name(name).get());
      Require(page.Add(name, put).ok());
    }
    PackedIndexWriter packed(*this, kDefaultNamespace, kFirstNodeId + 1);
    Require(page.Flush(put).ok() && packed.Add(StableNameHash("x:alpha"), kFirstNodeId).ok() &&
            packed.Finish().ok());
    kv::Batch loose;
    NameIndex::Add(kDefaultNamespace, kFirstNodeId + 1, names_.Slice(1, 2), loose);
    Require(database_->Write(loose).ok());
    for (const kv::Area area : {kv::Area::kNamesById, kv::Area::kIdsByName}) {
      const auto keep = [&](std::string_view key, std::string_view value) {
        values_.emplace(key, value);
        return OkStatus();
      };
      Require(database_->Scan(kv::KeyPrefix(area, kDefaultNamespace), keep).ok());
    }
  }

  // The first byte of each chooses the key.
  Texts Seeds() const {
    Texts seeds;
    for (const auto& [key, value] : values_)
      seeds.push_back(static_cast<char>(seeds.size()) + value);
    return seeds;
  }

  bool Check(std::string_view bytes) {
    ByteReader in(bytes);
    const auto& [key, value] = *std::next(values_.begin(), in.Byte() % std::ssize(values_));
    // The index's shape may rightly ask for up to 2^32 buckets.
    if (value.size() == 2 && ByteReader(in.rest()).Byte() % 64 > 10) return false;
    Require(Put(key, in.rest()).ok());
    Status status = ReadNamePage(*database_, kDefaultNamespace, 0,
                                 [](NodeId id, std::string_view) { Require(id < kIdsPerPage); });
    status.Update(NameIndex(*database_, Budget()).Find(kDefaultNamespace, names_).status());
    Require(Put(key, value).ok());
    return Accepted(status, absl::StatusCode::kDataLoss);
  }

 private:
  Status Put(std::string_view key, std::string_view value) override {
    kv::Batch batch;
    batch.Put(key, value);
    return database_->Write(batch);
  }
  Status Finish() override { return OkStatus(); }

  const TemporaryFolder folder_;
  const std::unique_ptr<kv::Database> database_ =
      kv::Database::Open(folder_.path(), Budget()).value();
  Column names_;
  std::map<std::string, std::string> values_;
};

}  // namespace

std::vector<Decoder> Decoders() {
  const Column terms = SampleTerms();
  const Entries pairs{SampleNodes(terms.size(), 2), terms};
  const Entries triples{terms, SampleNodes(terms.size(), 0), terms};
  const Entries sparse{SampleNodes(140, 1 << 20), SampleNodes(140, 1)};
  Texts columns;
  Texts entries;
  Texts blocks;
  Texts summaries;
  for (const Entries* rows : {&pairs, &triples, &sparse}) {
    EncodeColumn(rows->keys, columns.emplace_back());
    entries.push_back(Encoded(EncodeEntries, *rows));
    const ListBatch lists = GroupByKey(*rows, 1, rows->size());
    blocks.push_back('\0' + Encoded(EncodeBlock, lists));
    blocks.push_back('\1' + Encoded(EncodeBlock, lists) +
                     Encoded(EncodeEntries, rows->Slice(0, 2)));
    EncodeSummary(lists, Family::kReverse, summaries.emplace_back());
  }
  TextArena arena;
  const Facet facets[] = {{"a", Term::Integer(1)}, {"b", arena.Make(Kind::kString, "c")}};
  TableSummary table{.families = {FamilyId{1, 20}}};
  table.runs[0].push_back({20, "\1\2"});
  const auto dictionary = std::make_shared<SampleDictionary>();
  return {
      Codec("column", RecodeColumn, columns),
      Codec("entries", RecodeEntries, entries),
      {"block", CheckBlock, blocks},
      Codec("delta", RecodeDelta,
            {Encoded(EncodeDelta, Delta(Budget(), 1, 2, false, {pairs.Slice(0, 2), pairs}))}),
      Codec("outline", RecodeOutline,
            {Encoded(EncodeOutline, Outline{Bound::Between(triples[9], triples[10]), "s", 3})}),
      Codec("table-summary", RecodeTableSummary, {EncodeTableSummary(table)}),
      {"summary", CheckSummary, summaries},
      {"index-state", CheckIndexState, {EncodeIndexState({false, 5, 20, 0.5})}},
      {"facets", CheckFacets, {std::string(PackFacets(facets, arena).text().value())}},
      {"dictionary", std::bind_front(&SampleDictionary::Check, dictionary), dictionary->Seeds()},
  };
}

}  // namespace hopgraph::fuzz

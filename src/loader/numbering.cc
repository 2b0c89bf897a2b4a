#include "loader/numbering.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include <deque>
#include <future>
#include <utility>
#include "dictionary/name_index.h"
#include "dictionary/name_pages.h"
#include "loader/merge.h"
#include "loader/name_table.h"
#include "loader/record_sorter.h"
#include "term/uid.h"

namespace hopgraph::loader {
namespace {

// Counts single steps of one thread, and passes them on in batches.
class StepCounter {
 public:
  explicit StepCounter(PhaseProgress& progress) : progress_(progress) {}

  void Step(uint64_t steps = 1) {
    if ((steps_ += steps) >= kBatch) progress_.Advance(std::exchange(steps_, 0));
  }

 private:
  static constexpr uint64_t kBatch = 4096;
  PhaseProgress& progress_;
  uint64_t steps_ = 0;
};

// Gives predicate sets their sort keys. The commonest predicate takes the highest bit, which puts
// its subjects in one range, and the order in which threads met the predicates no longer shows.
class PredicateSetOrder {
 public:
  explicit PredicateSetOrder(const std::vector<PredicateFacts>& predicates) {
    std::array<std::pair<uint64_t, Term>, kBits> weights = {};
    for (size_t number = 0; number < predicates.size(); ++number) {
      if (number == kRegistryPredicate) continue;
      weights[PredicateBit(number)].first += predicates[number].rows();
      weights[PredicateBit(number)].second = predicates[number].name;
    }
    std::array<int, kBits> bits = {};
    std::iota(bits.begin(), bits.end(), 0);
    std::ranges::sort(bits, {}, [&](int bit) { return weights[bit]; });
    for (int rank = 0; rank < kBits; ++rank) key_bits_[bits[rank]] = uint64_t{1} << rank;
  }

  uint64_t KeyOf(uint64_t set) const {
    uint64_t key = 0;
    for (; set != 0; set &= set - 1) key |= key_bits_[std::countr_zero(set)];
    return key;
  }

 private:
  static constexpr int kBits = 64;
  std::array<uint64_t, kBits> key_bits_ = {};
};

// Merges the runs' names and gives `nodes` one record for each distinct name: the name, then a run,
// a local id and a predicate number plus one for each run that has it. Reserves the uids of
// reserved IRIs, and returns the number of blank nodes.
StatusOr<uint64_t> MergeNames(Input& input, RecordSorter& nodes, StepCounter& progress) {
  std::vector<Spill> spills;
  for (Run& run : input.runs) spills.push_back(std::move(run.names));
  const PredicateSetOrder order(input.predicates);
  std::string record;
  uint64_t predicate_set = 0;
  uint64_t blank_nodes = 0;
  const auto end_record = [&] {
    return record.empty() ? OkStatus() : nodes.Add(order.KeyOf(predicate_set), record);
  };
  HG_RETURN_IF_ERROR(MergeSpills<NameCursor>(spills, [&](const NameCursor& cursor, size_t run) {
    if (record.empty() || cursor.key() != ByteReader(record).Sized()) {
      HG_RETURN_IF_ERROR(end_record());
      PutSized(record.erase(), cursor.key());
      predicate_set = 0;
      if (cursor.key().starts_with(kBlankName)) ++blank_nodes;
      if (const std::optional<NodeId> node = UidNodeOfIri(cursor.key())) {
        input.uids.free.Remove(UidOfNode(*node));
        ++input.uids.count;
      }
    }
    predicate_set |= cursor.facts().predicate_set;
    PutVarint(record, run);
    PutVarint(record, cursor.facts().local_id);
    PutVarint(record, cursor.facts().predicate + 1U);
    progress.Step();
    return OkStatus();
  }));
  HG_RETURN_IF_ERROR(end_record());
  return blank_nodes;
}

// The first of the uid nodes for `count` blank nodes, or 0 if they go to the dictionary.
StatusOr<NodeId> TakeUids(Input& input, uint64_t count) {
  if (!input.blank_nodes_get_uids || count == 0) return 0;
  const std::optional<Uid> first = input.uids.free.Take(count);
  if (!first) return ResourceExhausted("the load's uids leave no room for its blank nodes");
  input.uids.count += count;
  return NodeOfUid(*first);
}

// Tells the runs and the predicates what ids their names have been given.
class IdRecorder {
 public:
  IdRecorder(Input& input, const SpillWriter& file)
      : input_(input), ids_(input.runs.size(), file) {}

  // `uses` is what follows the name in a record of MergeNames. Returns how many there are.
  StatusOr<size_t> Record(std::string_view uses, NodeId id) {
    size_t count = 0;
    for (ByteReader in(uses); !in.rest().empty(); ++count) {
      SpillWriter& ids = ids_[in.Varint()];
      PutVarint(ids.out(), in.Varint());
      PutVarint(ids.out(), id);
      HG_RETURN_IF_ERROR(ids.EndRecord());
      if (const uint64_t predicate = in.Varint()) input_.predicates[predicate - 1].id = id;
    }
    return count;
  }

  Status Finish() {
    for (size_t run = 0; run < ids_.size(); ++run) {
      HG_ASSIGN_OR_RETURN(input_.runs[run].ids, ids_[run].Finish());
    }
    return OkStatus();
  }

 private:
  Input& input_;
  std::vector<SpillWriter> ids_;
};

// Each run has a piece being read or written, in a buffer that may be twice its size.
Status ReserveRunBuffers(const Workspace& workspace, const Input& input, Reservation& buffers) {
  return WithContext(buffers.Resize(input.runs.size() * 2 * workspace.piece_bytes),
                     "merging the names of the load");
}

// Gives each of `nodes` the next id, and tells that to the name table, to `hashes`, and to the runs
// and the predicate that have the name. Uid nodes have their ids already, and are not named.
// Returns the first id left.
StatusOr<NodeId> AssignIds(const Workspace& workspace, RecordSorter nodes, Input& input,
                           NodeId next_blank, kv::TableWriter& table, RecordSorter& hashes,
                           StepCounter& progress) {
  HG_ASSIGN_OR_RETURN(const SpillWriter id_file, workspace.NewSpillFile());
  IdRecorder recorder(input, id_file);
  const auto put = [&](std::string_view key, std::string_view value) {
    return table.Put(key, value);
  };
  SegmentEncoder names(kDefaultNamespace, kFirstNodeId);
  NodeId next_id = kFirstNodeId;
  std::string id_bytes;
  HG_RETURN_IF_ERROR(nodes.Drain([&](uint64_t /*key*/, std::string_view record) {
    ByteReader in(record);
    const std::string_view name = in.Sized();
    const bool blank = name.starts_with(kBlankName);
    const std::optional<NodeId> uid_node =
        blank && next_blank != 0 ? next_blank++ : UidNodeOfIri(name);
    const NodeId id = uid_node ? *uid_node : next_id++;
    PutVarint(id_bytes.erase(), id);
    // No later document can name a blank node of this load, so its label is not kept or indexed.
    if (!uid_node) HG_RETURN_IF_ERROR(names.Add(blank ? kBlankName : name, put));
    if (!uid_node && !blank) HG_RETURN_IF_ERROR(hashes.Add(StableNameHash(name), id_bytes));
    HG_ASSIGN_OR_RETURN(const size_t uses, recorder.Record(in.rest(), id));
    progress.Step(uses);
    return OkStatus();
  }));
  HG_RETURN_IF_ERROR(names.Flush(put));
  HG_RETURN_IF_ERROR(recorder.Finish());
  return next_id;
}

Status WriteIndex(RecordSorter& hashes, NodeId next_id, kv::TableWriter& table) {
  PackedIndexWriter index(table, kDefaultNamespace, next_id);
  HG_RETURN_IF_ERROR(hashes.Drain([&](uint64_t hash, std::string_view id) {
    return index.Add(hash, ByteReader(id).Varint());
  }));
  HG_RETURN_IF_ERROR(index.Finish());
  return table.Finish();
}

}  // namespace

StatusOr<Numbering> NumberNodes(const Workspace& workspace, const kv::Database& database,
                                Input& input, const BulkLoader::Progress& progress) {
  Reservation buffers(workspace.budget);
  HG_RETURN_IF_ERROR(ReserveRunBuffers(workspace, input, buffers));
  uint64_t names = 0;
  for (const Run& run : input.runs) names += run.name_count;
  PhaseProgress phase(progress, "numbering nodes", 2 * names);
  StepCounter steps(phase);

  HG_ASSIGN_OR_RETURN(SpillWriter node_file, workspace.NewSpillFile());
  RecordSorter nodes(std::move(node_file), workspace.total_bytes() / 4 * 3);
  HG_ASSIGN_OR_RETURN(const uint64_t blank_nodes, MergeNames(input, nodes, steps));
  HG_ASSIGN_OR_RETURN(const NodeId first_blank, TakeUids(input, blank_nodes));

  Numbering numbering = {.tables = {workspace.folder / "names.sst", workspace.folder / "ids.sst"}};
  HG_ASSIGN_OR_RETURN(const auto name_table, database.NewTable(numbering.tables[0]));
  HG_ASSIGN_OR_RETURN(const auto id_table, database.NewTable(numbering.tables[1]));
  HG_ASSIGN_OR_RETURN(SpillWriter hash_file, workspace.NewSpillFile());
  RecordSorter hashes(std::move(hash_file), workspace.total_bytes() / 4);
  HG_ASSIGN_OR_RETURN(numbering.next_id, AssignIds(workspace, std::move(nodes), input, first_blank,
                                                   *name_table, hashes, steps));
  HG_RETURN_IF_ERROR(name_table->Finish());
  HG_RETURN_IF_ERROR(WriteIndex(hashes, numbering.next_id, *id_table));
  return numbering;
}

Status BindNodes(const Workspace& workspace, Input& input, BindNames bind) {
  constexpr size_t kNamesAtOnce = 32 << 10;
  const size_t most_bytes = std::min<size_t>(workspace.total_bytes() / 32, 4 << 20);
  Reservation buffers(workspace.budget);
  HG_RETURN_IF_ERROR(ReserveRunBuffers(workspace, input, buffers));
  const BulkLoader::Progress unreported;
  PhaseProgress phase(unreported, {}, 0);
  StepCounter steps(phase);
  HG_ASSIGN_OR_RETURN(SpillWriter node_file, workspace.NewSpillFile());
  RecordSorter nodes(std::move(node_file), workspace.total_bytes() / 4 * 3);
  HG_RETURN_IF_ERROR(MergeNames(input, nodes, steps).status());

  HG_ASSIGN_OR_RETURN(const SpillWriter id_file, workspace.NewSpillFile());
  IdRecorder recorder(input, id_file);
  Column names;
  std::string uses;
  // The sequencer looks one batch up while it writes the one before.
  std::deque<std::pair<std::future<StatusOr<Column>>, std::string>> binding;
  const auto await_all_but = [&](size_t left) -> Status {
    for (; binding.size() > left; binding.pop_front()) {
      HG_ASSIGN_OR_RETURN(const Column ids, binding.front().first.get());
      ByteReader in(binding.front().second);
      for (const NodeId id : ids.payloads()) {
        HG_RETURN_IF_ERROR(recorder.Record(in.Sized(), id).status());
      }
    }
    return OkStatus();
  };
  const auto bind_gathered = [&] {
    binding.emplace_back(std::async(std::launch::async, bind, std::exchange(names, {})),
                         std::exchange(uses, {}));
    return await_all_but(2);
  };
  HG_RETURN_IF_ERROR(nodes.Drain([&](uint64_t /*key*/, std::string_view record) {
    ByteReader in(record);
    names.Append(names.arena().Make(Kind::kName, in.Sized()));
    PutSized(uses, in.rest());
    const bool full = names.size() == kNamesAtOnce || names.bytes() + uses.size() >= most_bytes;
    return full ? bind_gathered() : OkStatus();
  }));
  if (!names.empty()) HG_RETURN_IF_ERROR(bind_gathered());
  HG_RETURN_IF_ERROR(await_all_but(0));
  return recorder.Finish();
}

}  // namespace hopgraph::loader

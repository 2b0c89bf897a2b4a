#include "loader/deferred_writes.h"

#include <algorithm>
#include <map>

#include "loader/edge_settler.h"
#include "loader/live_workspace.h"

namespace hopgraph {
namespace loader {
namespace {

class ScratchWrites final : public DeferredWrites {
 public:
  explicit ScratchWrites(RequestContext& context) : context_(context), memory_(context.budget()) {}

  Status Add(const WriteSet& writes) override {
    for (const auto& [predicate, tablet] : writes.tablets) {
      HG_CHECK(!tablet.clear_default_graph && tablet.erased.size() == 0);
      Steps& steps = steps_[predicate];
      steps.Count(tablet);
      HG_ASSIGN_OR_RETURN(steps.extents.emplace_back(), Store({.tablets = {{predicate, tablet}}}));
    }
    return OkStatus();
  }

  Status Amend(const WriteSet& writes) override {
    for (const auto& [predicate, tablet] : writes.tablets) steps_[predicate].Count(tablet);
    amendment_bytes_ += writes.bytes();
    HG_ASSIGN_OR_RETURN(amendments_.emplace_back(), Store(writes));
    return OkStatus();
  }

  Status Send(StagedWrites& staged, const SchemaView& schema, bool as_tables) const override {
    std::span<const NodeId> frozen;
    if (as_tables) {
      HG_ASSIGN_OR_RETURN(frozen, SendTables(staged, schema));
    }
    const size_t most_bytes = std::min<size_t>(context_.budget().limit() / 64, 2 << 20);
    std::vector<WriteSet> part;
    size_t bytes = 0;
    for (const auto& [predicate, steps] : steps_) {
      if (std::ranges::binary_search(frozen, predicate)) continue;
      for (const Extent extent : steps.extents) {
        HG_ASSIGN_OR_RETURN(part.emplace_back(), Read(extent));
        if ((bytes += part.back().bytes()) < most_bytes) continue;
        HG_RETURN_IF_ERROR(staged.Add(WriteSet::Sequence(std::exchange(part, {}))));
        bytes = 0;
      }
    }
    if (!part.empty()) HG_RETURN_IF_ERROR(staged.Add(WriteSet::Sequence(std::move(part))));
    for (const Extent extent : amendments_) {
      HG_ASSIGN_OR_RETURN(WriteSet writes, Read(extent));
      for (const NodeId predicate : frozen) writes.tablets.erase(predicate);
      if (!writes.empty()) HG_RETURN_IF_ERROR(staged.Add(writes));
    }
    return OkStatus();
  }

 private:
  // The writes to one predicate, in order.
  struct Steps {
    void Count(const TabletWrites& tablet) {
      statements += tablet.inserted.size();
      bytes += tablet.inserted.objects.CopiedBytes();
      has_named |= tablet.inserted.DefaultGraphSize() < tablet.inserted.size();
      for (size_t row = 0; row < tablet.facets.size() && !has_facets; ++row) {
        has_facets = FacetsAt(tablet, row).bound();
      }
    }

    std::vector<Extent> extents;
    // These four include the amendments.
    uint64_t statements = 0;
    uint64_t bytes = 0;
    bool has_facets = false;
    bool has_named = false;
  };

  // Unbound for an edge that is left without any.
  static Term FacetsAt(const TabletWrites& tablet, size_t row) {
    const Term facets = tablet.facets.empty() ? Term() : tablet.facets[row];
    return facets.bound() && !facets.text().value().empty() ? facets : Term();
  }

  StatusOr<Extent> Store(const WriteSet& writes) {
    if (!file_) {
      HG_ASSIGN_OR_RETURN(file_, ScratchFile::Create());
    }
    HG_RETURN_IF_ERROR(file_->CheckSpareSpace());
    HG_RETURN_IF_ERROR(memory_.Grow(2 * sizeof(Extent)));
    std::string encoded;
    EncodeWriteSet(writes, encoded);
    return file_->Append(encoded);
  }

  StatusOr<WriteSet> Read(Extent extent) const {
    HG_RETURN_IF_ERROR(context_.Check());
    std::string encoded;
    HG_RETURN_IF_ERROR(file_->Read(extent, encoded));
    ByteReader in(encoded);
    return DecodeWriteSet(in);
  }

  // Returns the predicates that it has sent, ascending.
  StatusOr<std::span<const NodeId>> SendTables(StagedWrites& staged,
                                               const SchemaView& schema) const {
    std::vector<PredicateSize> sizes;
    sizes.reserve(steps_.size());
    for (const auto& [predicate, steps] : steps_) {
      // A mark stands where the graph would.
      if (!steps.has_facets || !steps.has_named) {
        sizes.push_back({predicate, steps.statements, steps.bytes});
      }
    }
    const std::vector<NodeId> large = LargePredicates(std::move(sizes));
    if (large.empty()) return std::span<const NodeId>();
    const std::optional<LiveWorkspace> workspace = LiveWorkspace::Reserve(context_);
    Reservation held(context_.budget());
    const size_t held_bytes = 4 * amendment_bytes_;  // Merging them and each worker make copies.
    if (!workspace || held_bytes > context_.budget().limit() / 4 || !held.Resize(held_bytes).ok()) {
      return std::span<const NodeId>();
    }
    std::vector<WriteSet> amendments;
    for (const Extent extent : amendments_) {
      HG_ASSIGN_OR_RETURN(amendments.emplace_back(), Read(extent));
    }
    const WriteSet amended = WriteSet::Sequence(std::move(amendments));
    HG_ASSIGN_OR_RETURN(BulkTablets* const tablets, staged.FreezeEmpty(large));
    if (tablets == nullptr) return std::span<const NodeId>();

    const std::span<const NodeId> frozen = tablets->predicates();
    Contested contested;
    for (const NodeId predicate : frozen) {
      const PredicateSchema* rules = schema.Find(predicate);
      if (steps_.at(predicate).has_facets || (rules != nullptr && !rules->list)) {
        contested.emplace(predicate, rules);
      }
    }
    std::vector<Partition> partitions(frozen.size());
    HG_ASSIGN_OR_RETURN(const SpillWriter file, workspace->NewSpillFile());
    HG_RETURN_IF_ERROR(workspace->ForEach(frozen.size(), [&](size_t i) -> Status {
      HG_ASSIGN_OR_RETURN(partitions[i],
                          File(frozen[i], amended, contested.contains(frozen[i]), file));
      return OkStatus();
    }));
    HG_RETURN_IF_ERROR(workspace->Fill(*tablets, partitions, std::move(contested)));
    return frozen;
  }

  // The statements that `amended` leaves or inserts. Within a step no two of them compete, and on
  // an empty tablet its clears only make it win.
  StatusOr<Partition> File(NodeId predicate, const WriteSet& amended, bool marked,
                           SpillWriter out) const {
    Partition partition{predicate, 1};
    const auto add = [&](TabletWrites& tablet, absl::FunctionRef<uint64_t(size_t row)> order_of) {
      Statements& inserted = tablet.inserted;
      const size_t count = inserted.size();
      if (count == 0) return OkStatus();
      partition.default_rows += inserted.DefaultGraphSize();
      partition.named_rows += count - inserted.DefaultGraphSize();
      Quads quads{std::move(inserted.subjects),
                  Column::Repeat(OwnedTerm(Term::Node(predicate)), count),
                  std::move(inserted.objects), marked ? Column() : std::move(inserted.graphs)};
      for (size_t row = 0; marked && row < count; ++row) {
        quads.graphs.Append(MarkOf(order_of(row), FacetsAt(tablet, row), quads.graphs.arena()));
      }
      partition.bytes += quads.bytes();
      EncodeQuads(quads, out.out());
      return out.EndRecord();
    };

    WriteSet removal{.clear_default_graph = amended.ClearsDefaultGraphOf(predicate),
                     .clear_named_graphs = amended.clear_named_graphs};
    TabletWrites last;
    if (const auto found = amended.tablets.find(predicate); found != amended.tablets.end()) {
      last = found->second;
      removal.tablets[predicate] = {.cleared = std::move(last.cleared),
                                    .erased = std::move(last.erased)};
    }
    uint64_t order = 1;
    for (const Extent extent : steps_.at(predicate).extents) {
      HG_ASSIGN_OR_RETURN(WriteSet writes, Read(extent));
      writes.Then(removal);
      HG_RETURN_IF_ERROR(add(writes.tablets[predicate], [&](size_t /*row*/) { return order; }));
      ++order;
    }
    // An insertion that keeps its edge's facets gives way to an earlier one.
    HG_RETURN_IF_ERROR(add(last, [&](size_t row) {
      return !last.facets.empty() && last.facets[row].bound() ? order : uint64_t{0};
    }));
    HG_ASSIGN_OR_RETURN(partition.statements, out.Finish());
    return partition;
  }

  RequestContext& context_;
  Reservation memory_;
  std::shared_ptr<ScratchFile> file_;
  std::map<NodeId, Steps> steps_;
  std::vector<Extent> amendments_;
  size_t amendment_bytes_ = 0;
};

}  // namespace
}  // namespace loader

std::unique_ptr<DeferredWrites> DeferredWrites::Make(RequestContext& context) {
  return std::make_unique<loader::ScratchWrites>(context);
}

}  // namespace hopgraph

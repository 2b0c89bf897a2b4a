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
    if (!file_) {
      HG_ASSIGN_OR_RETURN(file_, ScratchFile::Create());
    }
    HG_RETURN_IF_ERROR(file_->CheckSpareSpace());
    HG_RETURN_IF_ERROR(memory_.Grow(writes.tablets.size() * 2 * sizeof(Extent)));
    std::string encoded;
    for (const auto& [predicate, tablet] : writes.tablets) {
      HG_CHECK(!tablet.clear_default_graph && tablet.erased.size() == 0);
      Steps& steps = steps_[predicate];
      steps.statements += tablet.inserted.size();
      for (size_t row = 0; row < tablet.facets.size() && !steps.has_facets; ++row) {
        steps.has_facets = FacetsAt(tablet, row).bound();
      }
      EncodeWriteSet({.tablets = {{predicate, tablet}}}, encoded.erase());
      HG_ASSIGN_OR_RETURN(steps.extents.emplace_back(), file_->Append(encoded));
    }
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
    return part.empty() ? OkStatus() : staged.Add(WriteSet::Sequence(std::move(part)));
  }

 private:
  // The writes to one predicate, in order.
  struct Steps {
    std::vector<Extent> extents;
    uint64_t statements = 0;
    bool has_facets = false;
  };

  // Unbound for an edge that is left without any.
  static Term FacetsAt(const TabletWrites& tablet, size_t row) {
    const Term facets = tablet.facets.empty() ? Term() : tablet.facets[row];
    return facets.bound() && !facets.text().value().empty() ? facets : Term();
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
    std::vector<std::pair<uint64_t, NodeId>> sizes;
    sizes.reserve(steps_.size());
    for (const auto& [predicate, steps] : steps_) sizes.emplace_back(steps.statements, predicate);
    const std::vector<NodeId> large = LargePredicates(std::move(sizes));
    if (large.empty()) return std::span<const NodeId>();
    const std::optional<LiveWorkspace> workspace = LiveWorkspace::Reserve(context_);
    if (!workspace) return std::span<const NodeId>();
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
      HG_ASSIGN_OR_RETURN(partitions[i], Mark(frozen[i], file));
      return OkStatus();
    }));
    HG_RETURN_IF_ERROR(workspace->Fill(*tablets, partitions, std::move(contested)));
    return frozen;
  }

  // Within a step no two statements compete, and on an empty tablet its clears only make it win.
  StatusOr<Partition> Mark(NodeId predicate, SpillWriter out) const {
    const Steps& steps = steps_.at(predicate);
    Partition partition{predicate, 1, steps.statements};
    for (size_t step = 0; step < steps.extents.size(); ++step) {
      HG_ASSIGN_OR_RETURN(WriteSet writes, Read(steps.extents[step]));
      partition.bytes += writes.bytes();
      TabletWrites& tablet = writes.tablets[predicate];
      const size_t count = tablet.inserted.size();
      Quads quads{std::move(tablet.inserted.subjects),
                  Column::Repeat(OwnedTerm(Term::Node(predicate)), count),
                  std::move(tablet.inserted.objects)};
      for (size_t row = 0; row < count; ++row) {
        quads.graphs.Append(MarkOf(step, FacetsAt(tablet, row), quads.graphs.arena()));
      }
      EncodeQuads(quads, out.out());
      HG_RETURN_IF_ERROR(out.EndRecord());
    }
    HG_ASSIGN_OR_RETURN(partition.statements, out.Finish());
    return partition;
  }

  RequestContext& context_;
  Reservation memory_;
  std::shared_ptr<ScratchFile> file_;
  std::map<NodeId, Steps> steps_;
};

}  // namespace
}  // namespace loader

std::unique_ptr<DeferredWrites> DeferredWrites::Make(RequestContext& context) {
  return std::make_unique<loader::ScratchWrites>(context);
}

}  // namespace hopgraph

#include "loader/sorted_load.h"

#include <algorithm>
#include <utility>

#include <mutex>
#include "loader/intake.h"
#include "loader/live_workspace.h"
#include "loader/numbering.h"
#include "loader/partitioning.h"

namespace hopgraph {
namespace loader {
namespace {

class ScratchLoad final : public SortedLoad {
 public:
  ScratchLoad(RequestContext& context, LiveWorkspace workspace)
      : context_(context), workspace_(std::move(workspace)), intake_(workspace_) {}

  Status Add(const Quads& quads) override {
    HG_RETURN_IF_ERROR(CheckDisk());
    return intake_.Add(quads);
  }

  StatusOr<std::vector<NodeId>> Finish(Cluster& cluster) override {
    HG_ASSIGN_OR_RETURN(Input input, intake_.Finish());
    HG_RETURN_IF_ERROR(BindNodes(
        workspace_, input, [&](const Column& names) { return cluster.Bind(context_, names); }));
    std::vector<PredicateSize> sizes;
    sizes.reserve(input.predicates.size());
    for (const PredicateFacts& facts : input.predicates) {
      sizes.push_back({facts.id, facts.rows(), facts.text_bytes});
    }
    HG_ASSIGN_OR_RETURN(partitions_, PartitionStatements(workspace_, std::move(input), nullptr));
    HG_RETURN_IF_ERROR(CheckDisk());
    return LargePredicates(std::move(sizes));
  }

  Status Fill(BulkTablets& tablets) const override {
    const std::vector<NodeId>& frozen = tablets.predicates();
    std::vector<Partition> partitions;
    for (size_t i = 0; i < partitions_.size(); ++i) {
      if (CountIn(i, frozen) > 0) partitions.push_back(partitions_[i]);
    }
    return workspace_.Fill(tablets, partitions);
  }

  Status ForEachBatch(std::span<const NodeId> skipped,
                      absl::FunctionRef<Status(const Quads&)> visit) const override {
    const auto visit_wanted = [&](ByteReader& in) -> Status {
      HG_ASSIGN_OR_RETURN(Quads quads, DecodeQuads(in));
      Selection rows;
      for (uint32_t row = 0; row < quads.size(); ++row) {
        if (!std::ranges::binary_search(skipped, quads.predicates[row].payload))
          rows.push_back(row);
      }
      if (rows.size() == quads.size()) return visit(quads);
      // A copy, since the skipped statements' text would stay in memory uncounted.
      Quads kept;
      for (const uint32_t row : rows) {
        kept.Append(quads.subjects[row], quads.predicates[row], quads.objects[row],
                    quads.graphs[row]);
      }
      return visit(kept);
    };
    for (size_t i = 0; i < partitions_.size(); ++i) {
      if (CountIn(i, skipped) == partitions_[i].predicate_count) continue;
      const Spill& all = partitions_[i].statements;
      HG_RETURN_IF_ERROR(workspace_.ForEach(all.pieces.size(), [&](size_t piece) {
        return ForEachRecord({all.file, {all.pieces[piece]}}, visit_wanted);
      }));
    }
    return OkStatus();
  }

 private:
  // A store may share the disk with the scratch files.
  Status CheckDisk() {
    std::call_once(probe_made_, [this] { probe_ = workspace_.NewScratchFile(); });
    HG_RETURN_IF_ERROR(probe_.status());
    return (*probe_)->CheckSpareSpace();
  }

  // How many of `predicates`, which ascend and are the load's, a partition has.
  size_t CountIn(size_t partition, std::span<const NodeId> predicates) const {
    const auto start_of = [&](size_t i) {
      return i == partitions_.size()
                 ? predicates.end()
                 : std::ranges::lower_bound(predicates, partitions_[i].first_predicate);
    };
    return start_of(partition + 1) - start_of(partition);
  }

  RequestContext& context_;
  const LiveWorkspace workspace_;
  Intake intake_;
  std::once_flag probe_made_;
  StatusOr<std::shared_ptr<ScratchFile>> probe_;
  std::vector<Partition> partitions_;
};

}  // namespace
}  // namespace loader

std::unique_ptr<SortedLoad> SortedLoad::Open(RequestContext& context) {
  std::optional<loader::LiveWorkspace> workspace = loader::LiveWorkspace::Reserve(context);
  if (!workspace) return nullptr;
  return std::make_unique<loader::ScratchLoad>(context, *std::move(workspace));
}

}  // namespace hopgraph

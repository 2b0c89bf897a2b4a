#include "loader/partitioning.h"

#include <algorithm>
#include <mutex>
#include <numeric>

#include "term/uid.h"

namespace hopgraph::loader {
namespace {

// Four payloads and their kinds, in arrays with room to grow.
constexpr size_t kRowBytes = 64;

uint64_t BytesOf(const PredicateFacts& predicate) {
  return predicate.rows() * kRowBytes + predicate.text_bytes;
}

class Partitioner {
 public:
  Partitioner(const Workspace& workspace, const std::vector<PredicateFacts>& predicates,
              const std::shared_ptr<ScratchFile>& file)
      : predicates_(predicates), partition_of_(predicates.size()) {
    // Several partitions for each worker even out the load, but each has table files of its own.
    constexpr uint64_t kSmallestTarget = 16 << 20;
    uint64_t total = 0;
    for (const PredicateFacts& predicate : predicates) total += BytesOf(predicate);
    const uint64_t target = std::min<uint64_t>(
        std::max(total / (16 * workspace.workers), kSmallestTarget), workspace.worker_bytes / 2);

    std::vector<uint32_t> by_id(predicates.size());
    std::iota(by_id.begin(), by_id.end(), 0);
    std::ranges::sort(by_id, {}, [&](uint32_t number) { return predicates[number].id; });
    for (const uint32_t number : by_id) {
      const PredicateFacts& predicate = predicates[number];
      if (predicate.rows() == 0) continue;
      if (partitions_.empty() || partitions_.back().bytes + BytesOf(predicate) > target) {
        partitions_.push_back({.first_predicate = predicate.id, .statements = {file}});
      }
      partition_of_[number] = partitions_.size() - 1;
      Partition& partition = partitions_.back();
      ++partition.predicate_count;
      partition.default_rows += predicate.default_rows;
      partition.named_rows += predicate.named_rows;
      partition.bytes += BytesOf(predicate);
    }
    chunk_bytes_ = std::min<size_t>(
        workspace.worker_bytes / 2 / std::max<size_t>(partitions_.size(), 1), 256 << 10);
  }

  // Thread-safe.
  Status Distribute(const Run& run, PhaseProgress& progress) {
    Buffer<NodeId> ids(run.name_count);
    HG_RETURN_IF_ERROR(ForEachRecord(run.ids, [&](ByteReader& in) {
      const uint64_t local_id = in.Varint();
      ids[local_id] = in.Varint();
      return OkStatus();
    }));
    const auto global = [&](Term term) {
      return term.kind == Kind::kNode && !IsUidNode(term.payload) ? Term::Node(ids[term.payload])
                                                                  : term;
    };

    std::vector<Chunk> chunks(partitions_.size());
    HG_RETURN_IF_ERROR(ForEachRecord(run.statements, [&](ByteReader& in) {
      HG_ASSIGN_OR_RETURN(const Quads quads, DecodeQuads(in));
      for (size_t row = 0; row < quads.size(); ++row) {
        const uint64_t number = quads.predicates[row].payload;
        const uint32_t partition = partition_of_[number];
        const Term object = global(quads.objects[row]);
        Chunk& chunk = chunks[partition];
        chunk.quads.Append(global(quads.subjects[row]), Term::Node(predicates_[number].id), object,
                           global(quads.graphs[row]));
        chunk.bytes += kRowBytes + TextBytes(object) + TextBytes(quads.graphs[row]);
        if (chunk.bytes >= chunk_bytes_) HG_RETURN_IF_ERROR(Flush(chunk, partition));
      }
      progress.Advance(quads.size());
      return OkStatus();
    }));
    for (size_t i = 0; i < chunks.size(); ++i) HG_RETURN_IF_ERROR(Flush(chunks[i], i));
    return OkStatus();
  }

  std::vector<Partition> Finish() { return std::move(partitions_); }

 private:
  struct Chunk {
    Quads quads;
    size_t bytes = 0;
  };

  Status Flush(Chunk& chunk, size_t partition) {
    if (chunk.quads.empty()) return OkStatus();
    std::string piece;
    EncodeQuads(std::exchange(chunk, {}).quads, piece);
    Spill& spill = partitions_[partition].statements;
    HG_ASSIGN_OR_RETURN(const Extent extent, spill.file->Append(piece));
    const std::lock_guard lock(mutex_);
    spill.pieces.push_back(extent);
    return OkStatus();
  }

  const std::vector<PredicateFacts>& predicates_;
  std::vector<uint32_t> partition_of_;  // By predicate number.
  size_t chunk_bytes_ = 0;
  std::mutex mutex_;  // Guards the partitions' pieces.
  std::vector<Partition> partitions_;
};

}  // namespace

StatusOr<std::vector<Partition>> PartitionStatements(const Workspace& workspace, Input input,
                                                     const BulkLoader::Progress& progress) {
  uint64_t rows = 0;
  for (const PredicateFacts& predicate : input.predicates) rows += predicate.rows();
  PhaseProgress phase(progress, "grouping statements", rows);
  HG_ASSIGN_OR_RETURN(const auto file, workspace.NewScratchFile());
  Partitioner partitioner(workspace, input.predicates, file);
  HG_RETURN_IF_ERROR(workspace.ForEach(input.runs.size(), [&](size_t run) {
    return partitioner.Distribute(std::exchange(input.runs[run], {}), phase);
  }));
  return partitioner.Finish();
}

}  // namespace hopgraph::loader

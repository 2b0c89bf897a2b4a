#include "index/vector_graph.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/container/inlined_vector.h>

// Its hand-written SSE code reads past the ends of arrays to prefetch.
#define NO_MANUAL_VECTORIZATION
#include <hnswlib/hnswlib.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace hopgraph {
namespace {

constexpr size_t kLinksPerVector = 16;
constexpr size_t kFirstCapacity = 1024;
// Of hnswlib's table of locks, and for each vector of its links, lock and entries in maps.
constexpr size_t kFixedGraphBytes = size_t{3} << 20;
constexpr size_t kGraphBytesPerVector = 330;
// Vectors are padded with zeros to a multiple of this, so that the loops over them vectorise.
constexpr size_t kLanes = 16;
// Sums of the squares of larger numbers could overflow.
constexpr float kLargestComponent = 1e15F;
constexpr NodeId kRemovedVector = 0;

template <bool kEuclidean>
float GraphDistance(const void* left, const void* right, const void* size) {
  const auto* a = static_cast<const float*>(left);
  const auto* b = static_cast<const float*>(right);
  std::array<float, kLanes> sums{};
  for (const float* end = a + *static_cast<const size_t*>(size); a < end;
       a += kLanes, b += kLanes) {
#pragma GCC unroll 16
    for (size_t i = 0; i < kLanes; ++i) {
      sums[i] += kEuclidean ? (a[i] - b[i]) * (a[i] - b[i]) : -a[i] * b[i];
    }
  }
  return std::reduce(sums.begin(), sums.end());
}

class PaddedSpace final : public hnswlib::SpaceInterface<float> {
 public:
  PaddedSpace(Metric metric, size_t dimensions)
      : metric_(metric),
        dimensions_(dimensions),
        padded_((dimensions + kLanes - 1) & ~(kLanes - 1)) {}

  size_t get_data_size() override { return padded_ * sizeof(float); }
  hnswlib::DISTFUNC<float> get_dist_func() override {
    return metric_ == Metric::kEuclidean ? GraphDistance<true> : GraphDistance<false>;
  }
  void* get_dist_func_param() override { return &padded_; }

  // Puts a vector in the form that the graph holds. False if it has none.
  bool Prepare(std::vector<float>& vector) const {
    if (vector.size() != dimensions_ ||
        std::ranges::any_of(vector, [](float x) { return std::abs(x) > kLargestComponent; })) {
      return false;
    }
    if (metric_ == Metric::kCosine) {
      const double length = std::sqrt(-Distance(Metric::kDotProduct, vector, vector));
      for (float& x : vector) x = length == 0 ? 0 : static_cast<float>(x / length);
    }
    vector.resize(padded_);
    return true;
  }

 private:
  const Metric metric_;
  const size_t dimensions_;
  size_t padded_;
};

}  // namespace

struct VectorGraph::State {
  Status MakeRoom() {
    if (subjects.size() < capacity) return OkStatus();
    const size_t wanted = std::max(kFirstCapacity, capacity + capacity / 2);
    const size_t bytes =
        kFixedGraphBytes + wanted * (space->get_data_size() + kGraphBytesPerVector);
    if (bytes > memory_limit) {
      return ResourceExhausted("a graph of {} vectors needs over half of the memory limit", wanted);
    }
    HG_RETURN_IF_ERROR(memory.Resize(bytes));
    if (graph) {
      graph->resizeIndex(wanted);
    } else {
      graph.emplace(&*space, wanted, kLinksPerVector, options.build_width);
    }
    capacity = wanted;
    return OkStatus();
  }

  const GraphOptions options;
  const size_t memory_limit;
  Reservation memory;
  std::optional<PaddedSpace> space;  // The first vector gives its size.
  std::optional<hnswlib::HierarchicalNSW<float>> graph;
  size_t capacity = 0;

  // By label. Removed vectors stay in the graph as waypoints.
  std::vector<NodeId> subjects;
  size_t removed = 0;
  absl::flat_hash_map<NodeId, absl::InlinedVector<uint32_t, 2>> labels;
  absl::flat_hash_set<NodeId> misfits;
};

VectorGraph::VectorGraph(const GraphOptions& options, MemoryBudget& budget)
    : state_(new State{options, budget.limit() / 2, Reservation(budget)}) {}

VectorGraph::~VectorGraph() = default;

Status VectorGraph::Add(NodeId subject, Term value) {
  State& state = *state_;
  std::vector<float> vector;
  const bool is_vector = ReadVector(value, vector) && !vector.empty();
  if (is_vector && !state.space) state.space.emplace(state.options.metric, vector.size());
  if (!is_vector || !state.space->Prepare(vector)) {
    state.misfits.insert(subject);
    return OkStatus();
  }
  const auto label = static_cast<uint32_t>(state.subjects.size());
  try {
    HG_RETURN_IF_ERROR(state.MakeRoom());
    state.subjects.push_back(subject);
    state.labels[subject].push_back(label);
    state.graph->addPoint(vector.data(), label);
  } catch (const std::runtime_error& error) {
    return ResourceExhausted("adding a vector to its graph: {}", error.what());
  }
  return OkStatus();
}

void VectorGraph::Remove(NodeId subject) {
  state_->misfits.erase(subject);
  const auto entry = state_->labels.extract(subject);
  if (entry.empty()) return;
  for (const uint32_t label : entry.mapped()) state_->subjects[label] = kRemovedVector;
  state_->removed += entry.mapped().size();
}

bool VectorGraph::mostly_removed() const { return 2 * state_->removed > state_->subjects.size(); }

bool VectorGraph::FindNearest(const NearestQuery& query, std::span<const NodeId> skipped,
                              Buffer<NodeId>& subjects) const {
  const State& state = *state_;
  std::vector<float> target = query.target;
  if (!state.graph || !state.space->Prepare(target)) return false;
  // A search that looks at a large part of the graph is slower than a scan.
  const size_t widest = std::max<size_t>(state.subjects.size() / 2, query.options.search_width);
  for (size_t width = std::max<size_t>(query.count, query.options.search_width); width <= widest;
       width *= 2) {
    std::vector<NodeId> found;  // Farthest first.
    for (auto near = state.graph->searchKnn(target.data(), width); !near.empty(); near.pop()) {
      const NodeId subject = state.subjects[near.top().second];
      if (subject != kRemovedVector && !std::ranges::binary_search(skipped, subject)) {
        found.push_back(subject);
      }
    }
    if (found.size() < query.count) continue;
    for (const NodeId subject : std::span(found).last(query.count)) subjects.push_back(subject);
    for (const NodeId subject : state.misfits) subjects.push_back(subject);
    return true;
  }
  return false;
}

}  // namespace hopgraph

// Distances by total weight. If every vertex passes on each improvement at once, it may do so as
// often as the graph is deep; Dijkstra's order wastes nothing, but leaves nothing to do side by
// side. So a superstep expands only a worker's nearest vertices: more of them while few turn out to
// need it again, and fewer while many do.
#include <array>

#include "algorithms/built_in.h"

namespace hopgraph::analytics {
namespace {

// The bits of a double that is not negative, which order as it does. So a sum that overflows is
// infinite, and still less than kNoPath.
using Distance = uint64_t;
constexpr Distance kNoPath = UINT64_MAX;

struct Offer {
  auto operator<=>(const Offer&) const = default;

  Distance distance;
  VertexId vertex;
};

class NearestFirst {
 public:
  explicit NearestFirst(Worker& worker)
      : worker_(worker),
        graph_(worker.graph()),
        least_width_(worker.workers() == 1 ? kWorkWorthASuperstep : kWorkWorthWaiting),
        distances_(graph_.vertex_count(), kNoPath, worker.memory()),
        expanded_(graph_.count, worker.memory()),
        waiting_(worker.memory()),
        batch_(worker.memory()),
        found_(worker.lanes(), worker.memory()),
        outgoing_(worker.workers(), worker.memory()) {}

  void Run() {
    if (std::optional<Checkpoint> saved = worker_.Resume()) {
      saved->Fill(0, distances_);
      saved->ForEach<Offer>([this](Offer offer) {
        if (graph_.Owns(offer.vertex)) Enqueue(offer);
      });
    } else {
      for (const VertexId source : worker_.seeds("source")) Accept({0, source});
    }
    do {
      Expand(TakeBatch());
    } while (EndSuperstep());
    EmitEach(worker_, [this](VertexId vertex, Rows& rows) {
      if (distances_[vertex] != kNoPath)
        rows.Add(vertex, std::bit_cast<double>(distances_[vertex]));
    });
  }

 private:
  // Work is counted in vertices and edges. Waiting is for other threads or workers.
  static constexpr size_t kWorkWorthASuperstep = 64;
  static constexpr size_t kWorkWorthWaiting = 4096;

  bool IsOutdone(Offer offer) const { return distances_[offer.vertex] < offer.distance; }

  void Enqueue(Offer offer) {
    waiting_.push_back(offer);
    std::ranges::push_heap(waiting_, std::greater());
  }

  void Accept(Offer offer) {
    if (offer.distance >= distances_[offer.vertex]) return;
    distances_[offer.vertex] = offer.distance;
    if (graph_.Owns(offer.vertex)) return Enqueue(offer);
    outgoing_[graph_.partitioning.OwnerOf(offer.vertex)].push_back(offer);
  }

  // Returns its work.
  size_t TakeBatch() {
    size_t work = 0;
    size_t repeated = 0;
    for (batch_.clear(); !waiting_.empty() && work < width_; waiting_.pop_back()) {
      std::ranges::pop_heap(waiting_, std::greater());
      if (IsOutdone(waiting_.back())) continue;
      const VertexId vertex = batch_.emplace_back(waiting_.back().vertex);
      const size_t cost = 1 + graph_.out().size(vertex);
      work += cost;
      if (std::exchange(expanded_[vertex - graph_.first], 1) != 0) repeated += cost;
    }
    const size_t next = repeated > work / 2 ? work / 2 : 2 * work;
    width_ = std::max(least_width_, std::min(next, worker_.round_bytes() / sizeof(Offer)));
    return work;
  }

  void Expand(size_t work) {
    const auto expand = [this](VertexId vertex, size_t lane) {
      const auto start = std::bit_cast<double>(distances_[vertex]);
      graph_.out().ForEach(vertex, [&](VertexId to, double weight) {
        const auto distance = std::bit_cast<Distance>(start + weight);
        if (distance < distances_[to]) found_[lane].push_back({distance, to});
      });
    };
    if (work >= kWorkWorthWaiting) {
      ForEachVertex(worker_, batch_, expand);
    } else {
      for (const VertexId vertex : batch_) expand(vertex, 0);
    }
    for (Vector<Offer>& offers : found_) {
      for (const Offer offer : offers) Accept(offer);
      offers.clear();
    }
  }

  // Collective. Returns whether another follows.
  bool EndSuperstep() {
    bool more = !waiting_.empty() || !std::ranges::all_of(outgoing_, std::ranges::empty);
    bool save = worker_.SaveDue();
    std::vector<Packet> packets = worker_.NewPackets();
    for (size_t peer = 0; peer < packets.size(); ++peer) {
      std::erase_if(outgoing_[peer], [this](Offer offer) { return IsOutdone(offer); });
      Put(packets[peer], std::array{more, save});
      PutArray(packets[peer], outgoing_[peer]);
      outgoing_[peer].clear();
    }
    for (const Packet& packet : worker_.Exchange(std::move(packets))) {
      Unpacker in(packet);
      const auto [has_more, would_save] = in.Get<std::array<bool, 2>>();
      more |= has_more;
      save |= would_save;
      for (const Offer offer : in.GetArray<Offer>()) Accept(offer);
    }
    worker_.EndSuperstep();
    if (more && save) {
      Packet state(worker_.memory());
      PutArray(state, std::span(distances_).subspan(graph_.first, graph_.count));
      PutArray(state, waiting_);
      worker_.Save(state);
    }
    return more;
  }

  Worker& worker_;
  const Graph& graph_;
  const size_t least_width_;
  size_t width_ = least_width_;  // The work of the next batch.
  Vector<Distance> distances_;   // For another worker's vertex, the least that it was offered.
  Vector<uint8_t> expanded_;
  Vector<Offer> waiting_;  // A heap, with the nearest on top.
  Vector<VertexId> batch_;
  Vector<Vector<Offer>> found_;     // By lane.
  Vector<Vector<Offer>> outgoing_;  // By worker.
};

}  // namespace

void AddShortestPaths(std::vector<Algorithm>& all) {
  all.push_back({.name = "shortest_paths",
                 .shape = Shape::kWeighted,
                 .parameters = {{"source", Parameter::Type::kSeed}},
                 .seeds = {Sources(/*required=*/true)},
                 .results = {{"vertex"}, {"distance", ResultType::kDouble}},
                 .run = [](Worker& worker) { NearestFirst(worker).Run(); }});
}

}  // namespace hopgraph::analytics

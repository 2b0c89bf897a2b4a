// The broadcasts of a superstep, and the choice between pushing and pulling them. Not for programs
// to use.
#pragma once

#include "hopgraph/detail/traits.h"

namespace hopgraph::analytics::detail {

template <class Program>
class Speakers {
 public:
  using Message = typename Program::Message;

  Speakers(Worker& worker, Direction direction)
      : worker_(worker),
        graph_(worker.graph()),
        direction_(direction),
        lanes_(Worker::Several<Lane>(worker.lanes(), worker.memory())),
        said_(graph_.vertex_count(), worker.memory()),
        heard_(graph_.vertex_count(), worker.memory()),
        audiences_(worker.memory()) {}

  // At most once for each vertex and superstep.
  void Add(VertexId vertex, const Message& message, size_t lane) {
    const size_t degree = graph_.Degree(vertex, direction_);
    if (degree == 0) return;
    said_.messages[vertex] = message;
    lanes_[lane].vertices.push_back(vertex);
    lanes_[lane].edges += degree;
  }

  // Follows the superstep's last Add. Calls push(vertex, message, lane) for each broadcast if they
  // are few, and otherwise keeps them to be pulled. Further calls do nothing.
  template <class Push>
  void Settle(Push push) {
    // Pulling an edge costs about this much less than pushing it.
    constexpr size_t kPushCost = 20;
    if (std::exchange(settled_, true)) return;
    size_t edges = 0;
    for (Lane& lane : lanes_) edges += std::exchange(lane.edges, 0);
    size_t all_edges = 0;
    for (const Adjacency& side : graph_.Along(direction_)) all_edges += side.items.size();
    speaks_ = edges * kPushCost > all_edges;
    untold_ = true;
    said_.any |= speaks_;
    said_.all &= edges == all_edges;
    if (speaks_) {
      worker_.Parallel(lanes_.size(), [this](size_t task, size_t /*lane*/) {
        for (const VertexId vertex : lanes_[task].vertices) said_.flags[vertex] = 1;
      });
    }
    for (Lane& own : lanes_) {
      if (!speaks_) {
        ForEachVertex(worker_, own.vertices, [&](VertexId vertex, size_t lane) {
          push(vertex, said_.messages[vertex], lane);
        });
      }
      own.vertices.clear();
    }
  }
  // Whether own broadcasts wait to be pulled.
  bool speaks() const { return speaks_; }

  // Once after Settle, adds for each other worker the broadcasts that its vertices will pull.
  void Tell(std::vector<Packet>& packets) {
    if (!std::exchange(untold_, false)) return;
    if (speaks_ && audiences_.empty()) FindAudiences();
    for (size_t peer = 0; peer < packets.size(); ++peer) {
      if (peer == worker_.index()) continue;
      Put(packets[peer], said_.all);
      Put(packets[peer], speaks_);
      if (!speaks_) continue;
      Vector<uint64_t> bits((size_t{graph_.count} + 63) / 64, worker_.memory());
      Vector<Message> messages(worker_.memory());
      for (const VertexId vertex : audiences_[peer]) {
        if (said_.flags[vertex] == 0) continue;
        bits[(vertex - graph_.first) / 64] |= uint64_t{1} << (vertex - graph_.first) % 64;
        messages.push_back(said_.messages[vertex]);
      }
      PutArray(packets[peer], bits);
      PutArray(packets[peer], messages);
    }
  }
  void Learn(size_t peer, Unpacker& in) {
    said_.all &= in.Get<bool>();
    if (!in.Get<bool>()) return;
    said_.any = true;
    const std::span<const uint64_t> words = in.GetArray<uint64_t>();
    auto message = in.GetArray<Message>().begin();
    size_t base = graph_.partitioning.bounds[peer];
    for (uint64_t bits : words) {
      for (; bits != 0; bits &= bits - 1) {
        said_.flags[base + std::countr_zero(bits)] = 1;
        said_.messages[base + std::countr_zero(bits)] = *message++;
      }
      base += 64;
    }
  }

  // Makes what was said the thing to listen to, and returns whether there is any.
  bool EndSuperstep() {
    std::swap(said_, heard_);
    if (std::exchange(said_.any, false)) std::ranges::fill(said_.flags, 0);
    said_.all = true;
    settled_ = speaks_ = false;
    return heard_.any;
  }
  void EdgesChanged() { audiences_.clear(); }

  const Message& heard(VertexId speaker) const { return heard_.messages[speaker]; }
  // kNoVertex if no neighbour spoke.
  VertexId FirstHeardBy(VertexId vertex) const {
    for (const Adjacency& side : graph_.Along(Opposite(direction_))) {
      for (const VertexId neighbour : side[vertex]) {
        if (heard_.all || heard_.flags[neighbour] != 0) return neighbour;
      }
    }
    return kNoVertex;
  }
  // Calls hear(message) for each edge that brings one, in the order of the edges.
  template <class Hear>
  void Listen(VertexId vertex, Hear hear) const {
    if (!heard_.any) return;
    const Message* const messages = heard_.messages.data();
    const uint8_t* const flags = heard_.flags.data();
    const auto hear_from = [&](VertexId neighbour, double weight) {
      hear(AlongEdge<Program>(messages[neighbour], weight));
    };
    if (heard_.all) return graph_.ForEachEdge(vertex, Opposite(direction_), hear_from);
    graph_.ForEachEdge(vertex, Opposite(direction_), [&](VertexId neighbour, double weight) {
      if (flags[neighbour] != 0) hear_from(neighbour, weight);
    });
  }

  // What is yet to be listened to.
  void Save(Packet& state) const {
    PutArray(state, std::span(heard_.flags).subspan(graph_.first, graph_.count));
    PutArray(state, std::span(heard_.messages).subspan(graph_.first, graph_.count));
  }
  void Restore(Checkpoint& saved) {
    saved.Fill(0, heard_.flags);
    saved.Fill(0, heard_.messages);
    heard_.any = true;
    heard_.all = false;
  }

 private:
  struct alignas(kCacheLine) Lane {
    explicit Lane(std::pmr::memory_resource* memory) : vertices(memory) {}
    Vector<VertexId> vertices;
    size_t edges = 0;
  };

  // By vertex, for the own ones and those with an edge to them.
  struct Broadcasts {
    Broadcasts(size_t count, std::pmr::memory_resource* memory)
        : messages(count, memory), flags(count, memory) {}
    Vector<Message> messages;
    Vector<uint8_t> flags;
    bool any = false;
    bool all = true;  // Every edge brings a message, so the flags need not be read.
  };

  void FindAudiences() {
    audiences_.resize(worker_.workers());
    worker_.Parallel(audiences_.size(), [this](size_t peer, size_t /*lane*/) {
      if (peer == worker_.index()) return;
      const std::vector<VertexId>& bounds = graph_.partitioning.bounds;
      for (const VertexId vertex : graph_.own()) {
        const auto reaches_peer = [&](const Adjacency& side) {
          const std::span<const VertexId> ends = side[vertex];
          const auto end = std::ranges::lower_bound(ends, bounds[peer]);
          return end != ends.end() && *end < bounds[peer + 1];
        };
        if (std::ranges::any_of(graph_.Along(direction_), reaches_peer)) {
          audiences_[peer].push_back(vertex);
        }
      }
    });
  }

  Worker& worker_;
  const Graph& graph_;
  const Direction direction_;
  std::vector<Lane> lanes_;
  Broadcasts said_;
  Broadcasts heard_;
  // For each worker, the own vertices with an edge to one of its vertices. Empty until needed.
  Vector<Vector<VertexId>> audiences_;
  bool settled_ = false;
  bool speaks_ = false;
  bool untold_ = false;
};

}  // namespace hopgraph::analytics::detail

// For algorithms whose messages would be whole lists, which cannot be combined and together are far
// larger than the graph. The superstep is split: the own vertices go in rounds, each with no more
// of the other workers' lists than fit, and each list is sent once for a round.
#pragma once

#include "algorithms/collectives.h"

namespace hopgraph::analytics {

template <class T>
class NeighbourLists {
 public:
  // Collective. `own` must outlive it.
  NeighbourLists(Worker& worker, const Lists<T>& own)
      : worker_(worker),
        graph_(worker.graph()),
        own_(own),
        sizes_(worker.workers() > 1 ? AllSizes(worker, own) : Vector<uint32_t>(worker.memory())),
        fetched_(sizes_.size(), nullptr, worker.memory()) {}

  // The list of an own vertex, or of one that the vertex being visited has named.
  std::span<const T> operator[](VertexId vertex) const {
    return graph_.Owns(vertex) ? own_[vertex] : std::span(fetched_[vertex], sizes_[vertex]);
  }

  // Collective: calls visit(vertex, lane) for each of `vertices`, on all cores. Before that,
  // name(vertex, need) must call need(other) for each list that the visit will read.
  template <class Vertices, class Name, class Visit>
  void ForEach(const Vertices& vertices, Name name, Visit visit) {
    if (worker_.workers() == 1) {
      ForEachVertex(worker_, vertices, visit);
      return worker_.EndSuperstep();
    }
    for (size_t begin = 0, end = 0;; begin = end) {
      Vector<Vector<VertexId>> wanted(worker_.workers(), worker_.memory());
      for (size_t bytes = 0; end < vertices.size() && bytes < worker_.round_bytes(); ++end) {
        name(vertices[end], [&](VertexId other) { bytes += Want(other, wanted); });
      }
      bool more = end < vertices.size();
      const std::vector<Packet> replies = Fetch(wanted, more);
      ForEachVertex(worker_,
                    std::ranges::subrange(vertices.begin() + begin, vertices.begin() + end), visit);
      for (const Vector<VertexId>& others : wanted) {
        for (const VertexId other : others) fetched_[other] = nullptr;
      }
      worker_.EndSuperstep();
      if (!more) return;
    }
  }

 private:
  // Returns the bytes that this adds to the round.
  size_t Want(VertexId other, Vector<Vector<VertexId>>& wanted) {
    static constexpr T kAwaited{};
    if (graph_.Owns(other) || sizes_[other] == 0 || fetched_[other] != nullptr) return 0;
    fetched_[other] = &kAwaited;
    wanted[graph_.partitioning.OwnerOf(other)].push_back(other);
    return sizes_[other] * sizeof(T);
  }

  // The result holds the lists. `more` becomes whether any worker has another round.
  std::vector<Packet> Fetch(const Vector<Vector<VertexId>>& wanted, bool& more) {
    std::vector<Packet> requests = worker_.NewPackets();
    for (size_t peer = 0; peer < requests.size(); ++peer) {
      Put(requests[peer], more);
      PutArray(requests[peer], wanted[peer]);
    }
    requests = worker_.Exchange(std::move(requests));
    std::vector<Packet> replies = worker_.NewPackets();
    for (size_t peer = 0; peer < requests.size(); ++peer) {
      Unpacker request(requests[peer]);
      more |= request.Get<bool>();
      for (const VertexId vertex : request.GetArray<VertexId>())
        PutArray(replies[peer], own_[vertex]);
    }
    replies = worker_.Exchange(std::move(replies));
    for (size_t peer = 0; peer < replies.size(); ++peer) {
      Unpacker reply(replies[peer]);
      for (const VertexId other : wanted[peer]) fetched_[other] = reply.GetArray<T>().data();
    }
    return replies;
  }

  Worker& worker_;
  const Graph& graph_;
  const Lists<T>& own_;
  const Vector<uint32_t> sizes_;  // By vertex, like `fetched_`.
  Vector<const T*> fetched_;
};

}  // namespace hopgraph::analytics

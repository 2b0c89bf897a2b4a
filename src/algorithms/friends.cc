// What the neighbours of a vertex's neighbours say about it.
#include "algorithms/built_in.h"
#include "algorithms/neighbour_lists.h"
#include "algorithms/tally.h"

namespace hopgraph::analytics {
namespace {

void MutualFriends(Worker& worker) {
  const Adjacency& friends = worker.graph().out();
  // A friendship is counted at its end with more friends, by going through the shorter list.
  const auto for_each_lesser = [&](VertexId vertex, auto visit) {
    const std::span<const VertexId> all = friends[vertex];
    std::for_each(std::ranges::upper_bound(all, vertex), all.end(), visit);
  };
  Vector<Vector<uint8_t>> marks = ZerosByLane<uint8_t>(worker);
  std::vector rows = Worker::Several<Rows>(worker.lanes(), worker);
  NeighbourLists<VertexId> lists(worker, friends);
  lists.ForEach(worker.graph().own(), for_each_lesser, [&](VertexId vertex, size_t lane) {
    Vector<uint8_t>& is_friend = marks[lane];
    for (const VertexId other : friends[vertex]) is_friend[other] = 1;
    for_each_lesser(vertex, [&](VertexId other) {
      size_t mutual = 0;
      for (const VertexId third : lists[other]) mutual += is_friend[third];
      rows[lane].Add(vertex, other, mutual);
      rows[lane].Add(other, vertex, mutual);
    });
    for (const VertexId other : friends[vertex]) is_friend[other] = 0;
  });
  for (Rows& lane : rows) lane.Flush();
}

void SuggestFriends(Worker& worker) {
  const Graph& graph = worker.graph();
  const Adjacency& friends = graph.out();
  const std::span<const VertexId> sources = worker.seeds("source");
  Vector<VertexId> wanted(worker.memory());
  std::ranges::copy_if(graph.own(), std::back_inserter(wanted), [&](VertexId vertex) {
    return sources.empty() || std::ranges::binary_search(sources, vertex);
  });
  const auto limit = static_cast<size_t>(worker.argument("limit").value);
  const Vector<VertexId> ranks = RanksByName(worker);
  const auto for_each_friend = [&](VertexId vertex, auto visit) {
    std::ranges::for_each(friends[vertex], visit);
  };

  std::vector<Tally> tallies = Tally::ByLane(worker);
  std::vector rows = Worker::Several<Rows>(worker.lanes(), worker);
  NeighbourLists<VertexId> lists(worker, friends);
  lists.ForEach(wanted, for_each_friend, [&](VertexId vertex, size_t lane) {
    worker.Check();
    size_t reach = 1;
    for (const VertexId other : friends[vertex]) reach += 1 + lists[other].size();
    Tally& mutual = tallies[lane];
    mutual.Reset(std::min<size_t>(reach, graph.vertex_count()));
    for (const VertexId other : friends[vertex]) {
      for (const VertexId third : lists[other]) ++mutual[third];
    }
    mutual[vertex] = 0;
    for (const VertexId other : friends[vertex]) mutual[other] = 0;
    const std::span<Tally::Entry> all = mutual.entries();
    const std::span best = all.first(std::min(limit, all.size()));
    std::ranges::partial_sort(all, best.end(), [&](const Tally::Entry& a, const Tally::Entry& b) {
      return a.sum != b.sum ? a.sum > b.sum : ranks[a.key] < ranks[b.key];
    });
    for (const auto [suggestion, count] : best) {
      if (count > 0) rows[lane].Add(vertex, suggestion, count);
    }
  });
  for (Rows& lane : rows) lane.Flush();
}

}  // namespace

void AddFriends(std::vector<Algorithm>& all) {
  const Result mutual{"mutual", ResultType::kInteger};
  all.push_back({.name = "mutual_friends",
                 .shape = Shape::kUndirected,
                 .results = {{"vertex"}, {"friend"}, mutual},
                 .run = MutualFriends});
  all.push_back(
      {.name = "friend_suggestions",
       .shape = Shape::kUndirected,
       .orders_by_name = true,
       .parameters = {{"limit", Parameter::Type::kInteger, 10}, {"source", Parameter::Type::kSeed}},
       .seeds = {Sources(/*required=*/false)},
       .results = {{"vertex"}, {"suggestion"}, mutual},
       .run = SuggestFriends});
}

}  // namespace hopgraph::analytics

#include "catalog/pending_writes.h"

#include <atomic>
#include <utility>

#include "base/random_token.h"

namespace hopgraph {
namespace {

std::shared_ptr<const WriteLayer> NewLayer(WriteSet writes) {
  static std::atomic<uint64_t> next_id = RandomToken();
  return std::make_shared<const WriteLayer>(WriteLayer{next_id++, std::move(writes)});
}

// Removes the layers from `first` on, and gives their effect followed by `later`.
WriteSet MergeTop(WriteLayers& layers, size_t first, WriteSet later) {
  // From the top down, so that the largest is copied only once.
  for (; layers.size() > first; layers.pop_back()) {
    WriteSet earlier = layers.back()->writes;
    earlier.Then(std::move(later));
    later = std::move(earlier);
  }
  return later;
}

void Push(WriteLayers& layers, WriteSet writes) {
  size_t bytes = writes.bytes();
  size_t kept = layers.size();
  while (kept > 0 && (!layers[kept - 1]->large() || layers[kept - 1]->bytes < 2 * bytes)) {
    bytes += layers[--kept]->bytes;
  }
  layers.push_back(NewLayer(MergeTop(layers, kept, std::move(writes))));
}

// Moves the flags that clear graphs out of `writes`, and drops the tablets that leaves empty.
WriteSet TakeClears(WriteSet& writes) {
  WriteSet clears{std::exchange(writes.clear_default_graph, false),
                  std::exchange(writes.clear_named_graphs, false),
                  std::exchange(writes.clear_registry, false)};
  for (auto& [predicate, tablet] : writes.tablets) {
    if (std::exchange(tablet.clear_default_graph, false)) {
      clears.tablets[predicate].clear_default_graph = true;
    }
  }
  std::erase_if(writes.tablets, [](const auto& each) { return each.second.empty(); });
  return clears;
}

void Clear(PendingWrites& pending, WriteSet clears) {
  for (auto& [predicate, layers] : pending.tablets) {
    const bool default_graph = clears.ClearsDefaultGraphOf(predicate);
    if (!default_graph && !clears.clear_named_graphs) continue;
    WriteSet own{.clear_named_graphs = clears.clear_named_graphs};
    own.tablets[predicate].clear_default_graph = default_graph;
    WriteSet rest = MergeTop(layers, 0, std::move(own));
    TakeClears(rest);
    if (!rest.empty()) layers.push_back(NewLayer(std::move(rest)));
  }
  std::erase_if(pending.tablets, [](const auto& each) { return each.second.empty(); });
  pending.clears.Then(std::move(clears));
}

}  // namespace

std::shared_ptr<const PendingWrites> PendingWrites::After(const PendingWrites* earlier,
                                                          WriteSet later) {
  auto pending = std::make_shared<PendingWrites>(earlier != nullptr ? *earlier : PendingWrites());
  if (WriteSet clears = TakeClears(later); !clears.empty()) Clear(*pending, std::move(clears));
  while (!later.tablets.empty()) {
    WriteSet one;
    const auto moved = one.tablets.insert(later.tablets.extract(later.tablets.begin()));
    WriteLayers& layers = pending->tablets[moved.position->first];
    Push(layers, std::move(one));
  }
  return pending;
}

void PendingWrites::AppendSteps(std::vector<WriteSet>& steps) const {
  steps.push_back(clears);
  for (const auto& [predicate, layers] : tablets) {
    for (const auto& layer : layers) steps.push_back(layer->writes);
  }
}

}  // namespace hopgraph

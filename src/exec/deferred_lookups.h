#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <vector>

#include "exec/sorter.h"
#include "exec/stage.h"

namespace hopgraph {

// Lookups in scattered order decode the same blocks again and again if these do not fit in the
// cache. Once a stage's have cost more than reading all its blocks would, its further rows wait
// here and are sorted by key, so that each block is decoded once. Thread-safe until Drain.
class DeferredLookups {
 public:
  // `inputs` are the variables that the stage reads, beside its outputs. Both arguments must
  // outlive this.
  DeferredLookups(const StageSetup& setup, const std::vector<Var>& inputs)
      : setup_(setup), inputs_(inputs) {}

  // Runs `look_up`, which looks for the terms of `key` in `reader`, and counts what it evicts.
  template <class LookUp>
  auto Watch(const ListReader& reader, const Operand& key, LookUp look_up) {
    const MemoryBudget& budget = setup_.site.runtime.budget();
    const uint64_t before = budget.evictions();
    auto result = look_up();
    if (const uint64_t evicted = budget.evictions() - before) Count(evicted, reader, key);
    return result;
  }

  // Once this is true, it stays so, and rows should go to Add.
  bool started() const { return started_; }
  Status Add(const Batch& batch);
  // Pushes the rows that waited, by ascending key. Called once, after the last Add.
  Status Drain(Sink& stage);

 private:
  void Count(uint64_t evicted, const ListReader& reader, const Operand& key);

  const StageSetup& setup_;
  const std::vector<Var>& inputs_;
  std::atomic<bool> started_ = false;
  std::mutex mutex_;  // Guards what follows.
  uint64_t evicted_ = 0;
  Var key_ = 0;
  std::vector<Var> carried_;
  std::optional<Sorter> sorter_;
};

}  // namespace hopgraph

#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "base/memory_budget.h"
#include "coordinator/coordinator.h"

namespace hopgraph {

using Lines = std::vector<std::string>;

// A coordinator on a one-process cluster in a folder of its own. In text, ":" is http://e/.
// Results are lines of terms: :name, a bare integer, _ for a blank node, - for unbound, or
// N-Triples.
class TestStore {
 public:
  TestStore();
  ~TestStore();

  Cluster& cluster() { return *cluster_; }
  Coordinator& coordinator() { return *coordinator_; }
  MemoryBudget& budget() { return budget_; }

  // Runs `text` with the other fields of `request`, on `through` if it is set.
  StatusOr<Lines> Run(const std::string& text, SparqlRequest request = {},
                      Coordinator* through = nullptr);
  StatusOr<Lines> Export(const GraphTarget& target = {});
  Status LoadTriG(const std::string& text, const GraphTarget& target, bool replace);

 private:
  std::filesystem::path folder_;
  MemoryBudget budget_{size_t{1} << 30};
  std::unique_ptr<Cluster> cluster_;
  std::unique_ptr<Coordinator> coordinator_;
};

}  // namespace hopgraph

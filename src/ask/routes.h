#pragma once

#include <map>
#include <utility>
#include <vector>

#include "ask/summary.h"

namespace hopgraph::ask {

// A way from one node to another. Without hops, they are the same.
struct Route {
  std::vector<Hop> hops;
  Shapes middle;  // Between two hops.
  double score = 1;
};

// Finds how shapes are connected within two hops, and remembers it.
class Routes {
 public:
  explicit Routes(const Summary& summary) : summary_(summary) {}

  // The likeliest ones, best first. They live as long as this does.
  const std::vector<Route>& Between(const Shapes& from, const Shapes& to);

 private:
  std::vector<Route> Find(const Shapes& from, const Shapes& to) const;
  double Directness(const Shapes& from, Hop hop, const Shapes& to) const;

  const Summary& summary_;
  std::map<std::pair<Shapes, Shapes>, std::vector<Route>> known_;
};

}  // namespace hopgraph::ask

#include "ask/routes.h"

#include <cmath>

namespace hopgraph::ask {
namespace {

constexpr double kOneHop = 0.6;
constexpr double kTwoHops = 0.36;

constexpr size_t kMostRoutes = 24;
constexpr size_t kMostFirstHops = 128;  // Those of the largest properties.

}  // namespace

const std::vector<Route>& Routes::Between(const Shapes& from, const Shapes& to) {
  const auto [place, is_new] = known_.try_emplace({from, to});
  if (is_new) place->second = Find(from, to);
  return place->second;
}

// 1 if each subject has one object, as a person has one city. That says more than many, or few, do.
double Routes::Directness(const Shapes& from, Hop hop, const Shapes& to) const {
  const Shapes subjects = hop.forward
                              ? CommonNodes(from, summary_.Follow(to, hop.Reversed()).shapes)
                              : CommonNodes(to, summary_.Follow(from, hop).shapes);
  const auto statements = static_cast<double>(summary_.Follow(subjects, {hop.property}).statements);
  return 1 / (1 + 0.15 * std::abs(std::log(statements / summary_.NodesOf(subjects))));
}

std::vector<Route> Routes::Find(const Shapes& from, const Shapes& to) const {
  const auto hops_to_nodes = [this](const Shapes& shapes) {
    std::map<Hop, Reach> hops = summary_.HopsFrom(shapes);
    std::erase_if(hops, [](const auto& hop) { return !HoldsNodes(hop.second.shapes); });
    while (hops.size() > kMostFirstHops) hops.erase(std::prev(hops.end()));
    return hops;
  };
  std::vector<Route> routes;
  if (!CommonNodes(from, to).empty()) routes.emplace_back();
  const std::map<Hop, Reach> backwards = hops_to_nodes(to);
  for (const auto& [first, reach] : hops_to_nodes(from)) {
    if (!CommonNodes(reach.shapes, to).empty()) routes.push_back({{first}, {}, kOneHop});
    for (const auto& [last, back] : backwards) {
      Shapes middle = CommonNodes(reach.shapes, back.shapes);
      if (middle.empty()) continue;
      const double score =
          kTwoHops * Directness(from, first, middle) * Directness(to, last, middle);
      routes.push_back({{first, last.Reversed()}, std::move(middle), score});
    }
  }
  std::ranges::stable_sort(routes, std::greater(), &Route::score);
  routes.resize(std::min(routes.size(), kMostRoutes));
  return routes;
}

}  // namespace hopgraph::ask

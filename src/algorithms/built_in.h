// The library of graph algorithms. It is written against the public API, as a plugin is, and
// docs/analytics.md defines each result.
#pragma once

#include <string>
#include <vector>

#include "hopgraph/algorithm.h"

namespace hopgraph::analytics {

void AddRanks(std::vector<Algorithm>& all);
void AddSearches(std::vector<Algorithm>& all);
void AddShortestPaths(std::vector<Algorithm>& all);
void AddComponents(std::vector<Algorithm>& all);
void AddCommunities(std::vector<Algorithm>& all);
void AddPartition(std::vector<Algorithm>& all);
void AddBetweenness(std::vector<Algorithm>& all);
void AddTriangles(std::vector<Algorithm>& all);
void AddCores(std::vector<Algorithm>& all);
void AddFriends(std::vector<Algorithm>& all);

inline std::vector<Algorithm> BuiltInAlgorithms() {
  std::vector<Algorithm> all;
  for (const auto add : {AddRanks, AddSearches, AddShortestPaths, AddComponents, AddCommunities,
                         AddPartition, AddBetweenness, AddTriangles, AddCores, AddFriends}) {
    add(all);
  }
  return all;
}

// The Cray Graph Engine's names.
inline std::string CrayIri(const std::string& name) { return "http://cray.com/" + name; }
inline std::string CrayAlgorithm(const std::string& name) {
  return CrayIri("graphAlgorithm." + name);
}
inline SeedSet Sources(bool required) { return {"source", CrayIri("sourceVertex"), required}; }

}  // namespace hopgraph::analytics

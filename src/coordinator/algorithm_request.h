// `hopgraph run`: an algorithm on whole predicates. docs/analytics.md describes the fields.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/status.h"

namespace hopgraph {

struct AlgorithmProgress {
  uint64_t vertices = 0;
  uint64_t statements = 0;
  uint64_t workers = 0;
  uint64_t supersteps = 0;
  uint64_t bytes_sent = 0;
  double compute_seconds = 0;
  uint64_t recoveries = 0;
  uint64_t resumed_after = 0;
};

// A predicate is an IRI or a DQL name, and a vertex an IRI or a uid.
struct AlgorithmRequest {
  std::string algorithm;
  std::vector<std::string> edges;
  std::vector<std::string> vertices;
  bool undirected = false;
  std::string weight_facet;
  std::map<std::string, std::string> parameters;
  std::multimap<std::string, std::string> seeds;
  std::string write;
  bool replace = false;
  std::optional<double> checkpoint_seconds;
  // Called while the job runs and once at its end, never from two threads at once.
  std::function<Status(const AlgorithmProgress&)> observe;
};

}  // namespace hopgraph

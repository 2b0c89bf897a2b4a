// How an algorithm describes itself, and how a plugin offers its own. See docs/analytics.md.
#pragma once

#include <functional>
#include <limits>
#include <string>
#include <vector>

#include "hopgraph/worker.h"

namespace hopgraph::analytics {

struct Parameter {
  enum class Type : uint8_t {
    kInteger,
    kNumber,
    kSeed,    // A vertex, which joins the seed set of the same name.
    kMarker,  // An IRI, which replaces the marker of the seed set NAME; call it NAME_marker.
    kMarkerPredicate,  // An IRI, which replaces rdf:type.
  };

  std::string name;
  Type type = Type::kNumber;
  // Of numbers. Both bounds are allowed.
  double fallback = 0;
  double least = 0;
  double most = std::numeric_limits<int32_t>::max();
};

// The vertices `?v` of the statements `?v a <marker>`, which are not edges.
struct SeedSet {
  std::string name;
  std::string marker;
  bool required = false;
  bool adds_vertices = false;  // Otherwise a seed that is not in the graph is an error.
};

struct Result {
  std::string name;
  ResultType type = ResultType::kVertex;
};

// What the algorithm sees of the statements.
enum class Shape : uint8_t {
  kDirected,    // No weights, so at most one edge from a vertex to another.
  kWeighted,    // Directed, with an edge for each distinct weight.
  kUndirected,  // No weights, repeats or loops.
};

struct Algorithm {
  std::string name;  // For `hopgraph run`. Its IRI is "urn:hopgraph:graph:" and this.
  std::string iri;   // One more, if not empty.
  Shape shape = Shape::kDirected;
  bool orders_by_name = false;  // See Worker::by_name.
  std::vector<Parameter> parameters;
  std::vector<SeedSet> seeds;
  std::vector<Result> results;
  std::function<void(Worker&)> run;
};

}  // namespace hopgraph::analytics

// Begins the function by which a plugin adds to `algorithms`. The name changes with this API, so
// that a plugin built for another is refused.
#define HOPGRAPH_PLUGIN_SYMBOL hopgraph_algorithms_1
#define HOPGRAPH_PLUGIN(algorithms)                                      \
  extern "C" [[gnu::visibility("default")]] void HOPGRAPH_PLUGIN_SYMBOL( \
      std::vector<::hopgraph::analytics::Algorithm>&(algorithms))

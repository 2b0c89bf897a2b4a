#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "hopgraph/algorithm.h"

namespace hopgraph::analytics {

// Starts the IRI of each algorithm.
inline constexpr std::string_view kGraphIriPrefix = "urn:hopgraph:graph:";
// `?v a` this makes a vertex of ?v, whether it has edges or not.
inline constexpr std::string_view kVertexMarker = "urn:hopgraph:graph:Vertex";

// The algorithms of one process. Immutable.
class Library {
 public:
  // Ours, and those of each *.so in `plugins` unless that is empty. Plugins are never unloaded.
  static StatusOr<Library> Load(const std::filesystem::path& plugins);

  static const Library& BuiltIn();

  // By name or IRI.
  StatusOr<const Algorithm*> Find(std::string_view name) const;

 private:
  Status AddPlugin(const std::filesystem::path& file);

  std::vector<Algorithm> algorithms_;
};

}  // namespace hopgraph::analytics

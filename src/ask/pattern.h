// What a reading stands for: a tree of triple patterns, one of whose variables is the result.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ask/summary.h"

namespace hopgraph::ask {

// What a leaf of the tree must be.
struct Condition {
  enum class Type : uint8_t { kEquals, kInYear, kHasStems, kHasWords };

  Type type = Type::kEquals;
  OwnedTerm value;
  std::string label;
  double subjects = 1;  // About how many statements meet it.
};

struct Pattern {
  struct Vertex {
    Shapes shapes;
    std::optional<Condition> condition;
  };
  struct Edge {
    size_t subject = 0;
    PropertyId property = 0;
    size_t object = 0;
    bool implied = false;  // No word asked for it.
  };
  // An edge, as seen from one end.
  struct Branch {
    Hop hop;
    size_t target = 0;
    bool implied = false;
  };
  struct Order {
    PropertyId property = 0;
    bool descending = false;
  };

  size_t AddVertex(Shapes shapes);
  void AddEdge(size_t from, Hop hop, size_t to, bool implied = false);
  void AddCondition(size_t from, Hop hop, Condition condition);
  // Those of `vertex`, but for the one back to `parent`.
  std::vector<Branch> Branches(size_t vertex, std::optional<size_t> parent = {}) const;
  // The number of edges from `start` to each vertex.
  std::vector<size_t> Distances(size_t start) const;

  std::vector<Vertex> vertices;
  std::vector<Edge> edges;
  size_t result = 0;
  std::optional<Order> order;
};

// Drops the shapes that cannot be at the ends of their edges. False if a vertex has none left.
bool Narrow(const Summary& summary, Pattern& pattern);

// About how many rows finding its results takes.
double EstimateWork(const Summary& summary, const Pattern& pattern);

}  // namespace hopgraph::ask

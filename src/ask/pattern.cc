#include "ask/pattern.h"

#include <cmath>
#include <limits>

namespace hopgraph::ask {
namespace {

// The work beyond `vertex`, given that it has `rows` values.
double WorkFrom(const Summary& summary, const Pattern& pattern, size_t vertex,
                std::optional<size_t> parent, double rows) {
  const Shapes& shapes = pattern.vertices[vertex].shapes;
  // The nodes that questions name or reach have more edges than the average one.
  const double share = std::pow(std::min(1.0, rows / summary.NodesOf(shapes)), 0.6);
  double work = 0;
  for (const Pattern::Branch& branch : pattern.Branches(vertex, parent)) {
    const Pattern::Vertex& target = pattern.vertices[branch.target];
    if (target.condition) {
      work += rows;
      continue;
    }
    const double reached =
        share * static_cast<double>(summary.Follow(shapes, branch.hop).statements);
    work += rows + reached +
            WorkFrom(summary, pattern, branch.target, vertex,
                     std::min(reached, summary.NodesOf(target.shapes)));
  }
  return work;
}

}  // namespace

size_t Pattern::AddVertex(Shapes shapes) {
  vertices.push_back({.shapes = std::move(shapes)});
  return vertices.size() - 1;
}

void Pattern::AddEdge(size_t from, Hop hop, size_t to, bool implied) {
  edges.push_back({hop.forward ? from : to, hop.property, hop.forward ? to : from, implied});
}

void Pattern::AddCondition(size_t from, Hop hop, Condition condition) {
  vertices.push_back({.condition = std::move(condition)});
  AddEdge(from, hop, vertices.size() - 1);
}

std::vector<Pattern::Branch> Pattern::Branches(size_t vertex, std::optional<size_t> parent) const {
  std::vector<Branch> branches;
  for (const Edge& edge : edges) {
    const bool forward = edge.subject == vertex;
    const size_t target = forward ? edge.object : edge.subject;
    if ((forward || edge.object == vertex) && target != parent) {
      branches.push_back({{edge.property, forward}, target, edge.implied});
    }
  }
  return branches;
}

std::vector<size_t> Pattern::Distances(size_t start) const {
  std::vector<size_t> distances(vertices.size(), vertices.size());
  distances[start] = 0;
  for (size_t round = 0; round < edges.size(); ++round) {
    for (const Edge& edge : edges) {
      size_t& subject = distances[edge.subject];
      size_t& object = distances[edge.object];
      subject = std::min(subject, object + 1);
      object = std::min(object, subject + 1);
    }
  }
  return distances;
}

bool Narrow(const Summary& summary, Pattern& pattern) {
  for (bool changed = true; changed;) {
    changed = false;
    for (const Pattern::Edge& edge : pattern.edges) {
      if (pattern.vertices[edge.object].condition) continue;
      Shapes& subjects = pattern.vertices[edge.subject].shapes;
      Shapes& objects = pattern.vertices[edge.object].shapes;
      const size_t before = subjects.size() + objects.size();
      const bool of_literals = Holds(objects, kLiteralShape);
      const Shapes reached = summary.Follow(subjects, {edge.property, true}).shapes;
      objects = CommonNodes(objects, reached);
      if (of_literals && Holds(reached, kLiteralShape)) {
        Include(objects, kLiteralShape);
      } else {
        subjects = CommonNodes(subjects, summary.Follow(objects, {edge.property, false}).shapes);
      }
      if (subjects.empty() || objects.empty()) return false;
      changed |= subjects.size() + objects.size() < before;
    }
  }
  return true;
}

double EstimateWork(const Summary& summary, const Pattern& pattern) {
  double least = std::numeric_limits<double>::max();
  for (const Pattern::Edge& edge : pattern.edges) {
    const Pattern::Vertex& object = pattern.vertices[edge.object];
    const double rows = object.condition ? object.condition->subjects
                                         : summary.NodesOf(pattern.vertices[edge.subject].shapes);
    const auto start = object.condition ? std::optional(edge.object) : std::nullopt;
    least = std::min(least, rows + WorkFrom(summary, pattern, edge.subject, start, rows));
  }
  return least;
}

}  // namespace hopgraph::ask

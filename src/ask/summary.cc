#include "ask/summary.h"

namespace hopgraph::ask {

double Summary::NodesOf(const Shapes& among) const {
  uint64_t nodes = 0;
  for (const ShapeId shape : among) nodes += shapes[shape].nodes;
  return static_cast<double>(std::max<uint64_t>(nodes, 1));
}

std::map<Hop, Reach> Summary::HopsFrom(const Shapes& sources) const {
  std::map<Hop, Reach> hops;
  for (const ShapeId source : sources) {
    for (const Shape::Link& link : shapes[source].links) {
      Reach& reach = hops[link.hop];
      Include(reach.shapes, link.target);
      reach.statements += link.statements;
    }
  }
  return hops;
}

Reach Summary::Follow(const Shapes& sources, Hop hop) const {
  Reach reach;
  for (const ShapeId source : sources) {
    for (const Shape::Link& link :
         std::ranges::equal_range(shapes[source].links, hop, {}, &Shape::Link::hop)) {
      Include(reach.shapes, link.target);
      reach.statements += link.statements;
    }
  }
  return reach;
}

std::optional<PropertyId> Summary::FindProperty(std::string_view iri) const {
  const auto found = std::ranges::find(properties, iri, &Property::iri);
  if (found == properties.end()) return std::nullopt;
  return static_cast<PropertyId>(found - properties.begin());
}

size_t Summary::bytes() const {
  constexpr size_t kBytesOfAName = 512;  // With its words, and its class or property.
  size_t total = lexicon.bytes() + names.size() * kBytesOfAName;
  for (const Shape& shape : shapes)
    total += sizeof(Shape) + shape.links.size() * sizeof(Shape::Link);
  return total;
}

}  // namespace hopgraph::ask

#include "objects/entry.h"

#include "catalog/conversion.h"
#include "index/edge_time.h"
#include "objects/fields.h"
#include "objects/lookups.h"
#include "proto/objects.pb.h"
#include "term/uid.h"

namespace hopgraph::objects {

void EncodeObject(const Found& found, const SchemaView& schema, CacheEntry& entry) {
  v1::ReadResult result;
  TextArena arena;
  for (auto [predicate, name, value] : found.values) {
    const PredicateSchema* rules = schema.Find(predicate);
    if (rules != nullptr && rules->needs_conversion) {
      value = Convert(value, rules->type, arena).value_or(Term());
      if (!value.is_literal()) continue;
    }
    v1::Object& object = *result.mutable_object();
    object.set_id(UidOfNode(entry.node));
    if (name == kTypePredicate && value.kind == Kind::kString && object.type().empty()) {
      object.set_type(std::string(value.text().value()));
    } else {
      ToField(name, value, *object.add_fields());
    }
  }
  result.SerializeToString(&entry.wire);
}

// Encoded messages that are joined read as one, with all their associations.
void EncodeList(const Found& found, CacheEntry& entry) {
  entry.count = std::max<uint64_t>(found.total, found.edges.size());
  entry.rows.reserve(found.edges.size());
  v1::ReadResult result;
  v1::Association& association = *result.add_associations();
  TextArena arena;
  for (const FoundEdge& edge : found.edges) {
    association.Clear();
    association.set_id2(UidOfNode(edge.object));
    association.set_time(edge.time);
    for (const auto& [name, value] : UnpackFacets(edge.facets, arena)) {
      if (name == kTimeFacet && value.kind == Kind::kInteger) continue;
      ToField(name, value, *association.add_fields());
    }
    result.AppendToString(&entry.wire);
    entry.rows.push_back({association.id2(), edge.time, entry.wire.size()});
  }
  entry.wire.shrink_to_fit();
}

}  // namespace hopgraph::objects

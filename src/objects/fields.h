// Between the terms of the store and the fields of proto/objects.proto.
#pragma once

#include <string_view>

#include "base/status.h"
#include "term/text_arena.h"

namespace hopgraph::objects {

namespace v1 {
class Field;
}

void ToField(std::string_view name, Term literal, v1::Field& field);
// Unbound if the field has no value. Fails with InvalidArgument.
StatusOr<Term> ValueOfField(const v1::Field& field, TextArena& arena);
// The same for a field of an association, which becomes a facet.
StatusOr<Term> FacetOfField(const v1::Field& field, TextArena& arena);

// Fails with InvalidArgument for the uid 0.
StatusOr<NodeId> NodeOfId(uint64_t id);

}  // namespace hopgraph::objects

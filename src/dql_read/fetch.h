// Reads one field for a whole level with one plan: filtered, sorted and cut by the engine.
#pragma once

#include <span>

#include "dql_read/lists.h"
#include "dql_read/session.h"

namespace hopgraph::dql {

// Whether `first`, `offset` and `random` apply. @cascade applies them later.
enum class Paging : bool { kNone, kApply };

// The nodes of a block, as one list.
StatusOr<Lists> FetchRoot(Session& session, const Field& block, Paging paging);

// For each of the ascending `nodes`, its values or edges of `attribute`, with the arguments and
// directives of `field`. `attribute` is the field's own, unless the field is an expand().
StatusOr<Lists> FetchLists(Session& session, const Field& field, const Attribute& attribute,
                           std::span<const NodeId> nodes, Paging paging);

// For each node, whether the field's password is its own; unbound if it has none.
StatusOr<Column> CheckPasswords(Session& session, const Field& field,
                                std::span<const NodeId> nodes);

}  // namespace hopgraph::dql

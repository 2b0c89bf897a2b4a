#pragma once

#include <span>
#include <vector>

#include "dql_read/session.h"

namespace hopgraph::dql {

// What `expand`, one of the fields of `parent`, stands for at a level with these nodes.
StatusOr<std::vector<Attribute>> ExpandedAttributes(Session& session, const Field& parent,
                                                    const Field& expand,
                                                    std::span<const NodeId> nodes);

}  // namespace hopgraph::dql

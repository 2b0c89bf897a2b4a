#pragma once

#include <optional>

#include "base/buffer.h"
#include "base/request_context.h"
#include "index/token_query.h"
#include "storage/list_reader.h"

namespace hopgraph {

// The subjects that `query` asks for, ascending; nothing if an index that it needs is not complete.
StatusOr<std::optional<Buffer<NodeId>>> FindSubjects(const StoreView& view, NodeId predicate,
                                                     const TokenQuery& query,
                                                     RequestContext& request);

}  // namespace hopgraph

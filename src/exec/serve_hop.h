#pragma once

#include "base/request_context.h"
#include "base/status.h"
#include "exec/environment.h"

namespace hopgraph {

// The storage end of a hop: reads a plan fragment and its input from `stream`, runs it on the
// tablets of `view`, and writes the rows back. Never writes with `last` set; the caller ends the
// call with the returned status.
Status ServeHop(RequestContext& context, const StoreView& view, Names& names, NodeId id_limit,
                MessageStream& stream);

}  // namespace hopgraph

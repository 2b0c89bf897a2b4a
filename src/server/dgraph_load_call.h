// The server's end of the native API's LoadDgraph.
#pragma once

#include <functional>

#include "base/request_context.h"
#include "base/status.h"
#include "coordinator/dql_commands.h"

namespace hopgraph {

namespace v1 {
class LoadDgraphReply;
class LoadDgraphRequest;
}  // namespace v1

// Each returns false once the stream has ended.
struct DgraphLoadStream {
  std::function<bool(v1::LoadDgraphRequest&)> read;
  std::function<bool(const v1::LoadDgraphReply&)> write;
};

Status ServeDgraphLoad(RequestContext& context, DqlCommands& commands,
                       const DgraphLoadStream& stream);

}  // namespace hopgraph

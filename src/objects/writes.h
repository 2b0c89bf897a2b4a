#pragma once

#include "base/request_context.h"
#include "base/status.h"

namespace hopgraph {
class Cluster;
class DqlService;
}  // namespace hopgraph

namespace hopgraph::objects {

namespace v1 {
class WriteReply;
class WriteRequest;
}  // namespace v1

// Makes the writes as one serializable DQL mutation. `dql` is that of `cluster`.
Status ServeWrites(RequestContext& context, Cluster& cluster, DqlService& dql,
                   const v1::WriteRequest& request, v1::WriteReply& reply);

}  // namespace hopgraph::objects

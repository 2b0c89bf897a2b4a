#pragma once

#include "base/request_context.h"
#include "base/status.h"

namespace hopgraph {
class Cluster;
class Session;
}  // namespace hopgraph

namespace hopgraph::objects {

class ObjectCache;
namespace v1 {
class ReadReply;
class ReadRequest;
}  // namespace v1

// Answers from one snapshot of `cluster`, which goes through `session` if there is access control.
// The results are put in `reply` already encoded, so they show only once it is sent. They are
// charged to `memory`.
Status ServeReads(RequestContext& context, Cluster& cluster, const Session* session,
                  ObjectCache& cache, const v1::ReadRequest& request, v1::ReadReply& reply,
                  Reservation& memory);

}  // namespace hopgraph::objects

// Questions in keywords, over HTTP and gRPC.
#pragma once

#include <memory>

#include "base/status.h"

namespace grpc {
class Service;
}

namespace hopgraph {

class GrpcCalls;
class HttpCall;

Status ServeAsk(HttpCall& call);

// The service of proto/ask.proto. `calls` must outlive it.
std::unique_ptr<grpc::Service> MakeKnowledgeService(GrpcCalls& calls);

}  // namespace hopgraph

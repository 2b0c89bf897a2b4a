#include "server/grpc_calls.h"

#include <grpcpp/server_context.h>

#include "server/limits.h"
#include "server/wire.h"

namespace hopgraph {

grpc::Status GrpcCalls::Handle(grpc::ServerContext& call, Seconds timeout,
                               absl::FunctionRef<Status(RequestContext&)> body) {
  // A status travels in a trailer, and clients refuse trailers over 8 KiB.
  constexpr size_t kStatusMessageBytes = 2000;
  if (call.deadline() != std::chrono::system_clock::time_point::max()) {
    timeout = std::max<Seconds>(call.deadline() - std::chrono::system_clock::now(),
                                std::chrono::nanoseconds(1));
  }
  RequestContext context(backend_.budget, DeadlineAfter(timeout));
  const CancellationWatch::Scope watched(watch_, context, [&] {
    // A call that outlives its deadline by this much is blocked on a client that does not read.
    if (context.deadline() < RequestContext::Clock::now() - limits::kSilence) call.TryCancel();
    return stopping_ || call.IsCancelled();
  });
  const Status status = body(context);
  if (status.ok()) return grpc::Status::OK;
  call.AddTrailingMetadata(kVerdictTrailer, "server");
  return {static_cast<grpc::StatusCode>(status.code()),
          std::string(Message(status).substr(0, kStatusMessageBytes))};
}

}  // namespace hopgraph

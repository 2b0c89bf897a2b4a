#include "server/grpc_calls.h"

#include <grpcpp/server_context.h>

#include "server/limits.h"
#include "server/wire.h"

namespace hopgraph {
namespace {

Credentials CredentialsOf(const grpc::ServerContext& call) {
  const auto field = [&](const char* name) {
    const auto found = call.client_metadata().find(name);
    if (found == call.client_metadata().end()) return std::string_view();
    return std::string_view(found->second.data(), found->second.size());
  };
  return {field("authorization"), field("accessjwt")};
}

}  // namespace

grpc::Status Verdict(grpc::ServerContext& call, const Status& status) {
  // A status travels in a trailer, and clients refuse trailers over 8 KiB.
  constexpr size_t kStatusMessageBytes = 2000;
  if (status.ok()) return grpc::Status::OK;
  call.AddTrailingMetadata(kVerdictTrailer, "server");
  return {static_cast<grpc::StatusCode>(status.code()),
          std::string(Message(status).substr(0, kStatusMessageBytes))};
}

grpc::Status GrpcCalls::Handle(grpc::ServerContext& call, Seconds timeout, Body body) {
  return Handle(call, Role::kUser, timeout,
                [&](Visit& visit) { return body(visit.context(), visit.backend()); });
}

grpc::Status GrpcCalls::Handle(grpc::ServerContext& call, Role role, Seconds timeout,
                               absl::FunctionRef<Status(Visit&)> body) {
  Visit visit(gate_);
  const bool identifies = gate_.controls_access() && role != Role::kAnyone;
  const Status entered = visit.Enter(identifies ? CredentialsOf(call) : Credentials(), role);
  if (!entered.ok()) {
    visit.Finish(entered);
    return Verdict(call, entered);
  }
  if (call.deadline() != std::chrono::system_clock::time_point::max()) {
    timeout = std::max<Seconds>(call.deadline() - std::chrono::system_clock::now(),
                                std::chrono::nanoseconds(1));
  }
  RequestContext& context = visit.Start(timeout);
  const CancellationWatch::Scope watched(watch_, context, [&] {
    // A call that outlives its deadline by this much is blocked on a client that does not read.
    if (context.deadline() < RequestContext::Clock::now() - limits::kSilence) call.TryCancel();
    return stopping_ || call.IsCancelled();
  });
  const Status outcome = body(visit);
  visit.Finish(outcome);
  return Verdict(call, outcome);
}

}  // namespace hopgraph

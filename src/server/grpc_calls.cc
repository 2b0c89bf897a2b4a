#include "server/grpc_calls.h"

#include <absl/cleanup/cleanup.h>
#include <grpcpp/server_context.h>
#include <spdlog/spdlog.h>

#include "base/text.h"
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

// Only cancelling the call ends a wait for its client, but the client then hears no verdict.
void CutOffIfStalled(grpc::ServerContext& call, Visit& visit) {
  constexpr std::chrono::milliseconds kWaitOnceEnded{40};
  const Patience::Clock::duration left = visit.patience().left();
  const Patience::Clock::duration waited = visit.patience().waited();
  if (visit.context().stop_token().stop_requested()) {
    if (waited > kWaitOnceEnded) call.TryCancel();
    return;
  }
  if (waited <= left) return;
  spdlog::warn("cut off a call of {}, which is too slow; see --client-timeout", call.peer());
  visit.context().Cancel();
  call.TryCancel();
}

}  // namespace

absl::flat_hash_set<uint16_t> GrpcCalls::BusyPorts() {
  absl::flat_hash_set<uint16_t> ports;
  const std::lock_guard lock(mutex_);
  for (const grpc::ServerContext* call : running_) {
    const std::string peer = call->peer();
    ports.insert(ParseWhole<uint16_t>(peer.substr(peer.rfind(':') + 1)).value_or(0));
  }
  return ports;
}

grpc::Status Verdict(grpc::ServerContext& call, const Status& status) {
  // A status travels in a trailer, and clients refuse trailers over 8 KiB.
  constexpr size_t kStatusMessageBytes = 2000;
  if (status.ok()) return grpc::Status::OK;
  call.AddTrailingMetadata(kVerdictTrailer, "server");
  // gRPC asks for UTF-8, and its clients garble or reject a message that is cut within a character.
  const std::string_view message = Utf8Prefix(Message(status), kStatusMessageBytes);
  return {static_cast<grpc::StatusCode>(status.code()), std::string(message)};
}

grpc::Status GrpcCalls::Handle(grpc::ServerContext& call, Role role, Seconds timeout,
                               absl::FunctionRef<Status(Visit&)> body,
                               const std::atomic<bool>* done) {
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
    CutOffIfStalled(call, visit);
    return stopping_ || (done != nullptr ? done->load() : call.IsCancelled());
  });
  std::unique_lock lock(mutex_);
  const bool outermost = running_.insert(&call).second;  // A stream may handle each message too.
  lock.unlock();
  const absl::Cleanup leave = [&] {
    if (!outermost) return;
    lock.lock();
    running_.erase(&call);
  };
  const Status outcome = body(visit);
  visit.Finish(outcome);
  return Verdict(call, outcome);
}

}  // namespace hopgraph

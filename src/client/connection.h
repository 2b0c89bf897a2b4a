// What the clients of the native API share. Private to this folder.
#pragma once

#include <grpcpp/channel.h>

#include "client/remote.h"
#include "formats/lexical.h"
#include "log/dial_tls.h"
#include "proto/hopgraph.grpc.pb.h"
#include "server/limits.h"
#include "server/wire.h"

namespace hopgraph {

using WallClock = std::chrono::system_clock;

class Connection {
 public:
  explicit Connection(const Remote& remote)
      : remote_(remote),
        channel_(DialWith(remote.address.ToString(), remote.tls ? &*remote.tls : nullptr)),
        stub_(channel_) {}

  const Remote& remote() const { return remote_; }
  v1::Hopgraph::Stub& stub() { return stub_; }

  // Every call starts here, so that an absent server is never taken for an unknown outcome.
  Status Reach() {
    const auto deadline = WallClock::now() + limits::kConnectTime;
    while (true) {
      const grpc_connectivity_state state = channel_->GetState(true);
      if (state == GRPC_CHANNEL_READY) return OkStatus();
      if (state == GRPC_CHANNEL_TRANSIENT_FAILURE ||
          !channel_->WaitForStateChange(state, deadline)) {
        return Unavailable("no server answers gRPC at {} {}", remote_.address.ToString(),
                           remote_.tls ? "under TLS with these certificates" : "without TLS");
      }
    }
  }

 private:
  const Remote remote_;
  const std::shared_ptr<grpc::Channel> channel_;
  v1::Hopgraph::Stub stub_;
};

// One call, tied to its request's deadline and cancellation.
class Call {
 public:
  Call(RequestContext& context, const Connection& connection)
      : context_(context), on_cancel_(context.stop_token(), [this] { call_.TryCancel(); }) {
    if (const std::string& credentials = connection.remote().authorization; !credentials.empty()) {
      call_.AddMetadata("authorization", credentials);
    }
    if (context.deadline() != RequestContext::Clock::time_point::max()) {
      call_.set_deadline(WallClock::now() + (context.deadline() - RequestContext::Clock::now()));
    }
  }

  grpc::ClientContext* get() { return &call_; }

  // `may_have_written` says that the server may have had all that it needs to commit.
  Status Outcome(const grpc::Status& status, bool may_have_written) const {
    if (status.ok()) return OkStatus();
    Status error(static_cast<absl::StatusCode>(status.error_code()), status.error_message());
    if (call_.GetServerTrailingMetadata().contains(kVerdictTrailer)) return error;
    if (!may_have_written) return WithContext(error, "the call to the server failed");
    return UnknownOutcome("the call to the server failed ({}); any write may have taken effect",
                          status.error_message());
  }

  void Count(const v1::Summary& summary) {
    for (uint64_t hop = 0; hop < summary.hop_calls(); ++hop) context_.CountHop();
    context_.CountCalls(summary.total_calls() - summary.hop_calls());
  }

 private:
  RequestContext& context_;
  grpc::ClientContext call_;
  std::stop_callback<std::function<void()>> on_cancel_;
};

// Makes a call that only reads, and gives `receive` each message of its answer.
template <class Reply, class Request>
Status ReadStream(RequestContext& context, const Remote& remote,
                  std::unique_ptr<grpc::ClientReader<Reply>> (v1::Hopgraph::Stub::*method)(
                      grpc::ClientContext*, const Request&),
                  const Request& request, absl::FunctionRef<Status(const Reply&)> receive) {
  Connection connection(remote);
  HG_RETURN_IF_ERROR(connection.Reach());
  Call call(context, connection);
  const auto reader = (connection.stub().*method)(call.get(), request);
  Status received;
  for (Reply reply; received.ok() && reader->Read(&reply);) received = receive(reply);
  if (!received.ok()) call.get()->TryCancel();
  received.Update(call.Outcome(reader->Finish(), /*may_have_written=*/false));
  return received;
}

// Protobuf's strings take nothing else.
inline Status CheckUtf8(std::string_view request) {
  const size_t at = FindInvalidUtf8(request);
  if (at == std::string_view::npos) return OkStatus();
  return InvalidArgument("the request is not UTF-8 at byte {}", at + 1);
}

}  // namespace hopgraph

// What the clients of the native API share. Private to this folder.
#pragma once

#include <absl/functional/function_ref.h>
#include <grpcpp/channel.h>

#include <atomic>
#include <deque>

#include "client/remote.h"
#include "proto/hopgraph.grpc.pb.h"
#include "server/wire.h"

namespace hopgraph {

// What is at risk if a call breaks now. Whoever takes its answer keeps this up to date.
struct Stakes {
  bool may_write = false;  // The server may have committed without saying so.
  bool repeatable = true;  // No part of the answer has been handed on.
};

// The way to a remote's servers. Calls stay with one of them until it fails them. Thread-safe.
class Connection {
 public:
  using Stub = v1::Hopgraph::Stub;

  explicit Connection(const Remote& remote);

  const Remote& remote() const { return remote_; }

  // Runs `attempt` on a server that answers, so that an absent one is never taken for an unknown
  // outcome. While that fails with Unavailable and `stakes` allow it, goes on to the next server,
  // and round again for as long as the remote's patience lasts.
  Status Try(RequestContext& context, const Stakes& stakes,
             absl::FunctionRef<Status(Stub&)> attempt);
  // For a call that cannot be repeated. The result lives as long as the connection.
  StatusOr<Stub*> Reach(RequestContext& context);
  // For the other services of the server whose stub this is.
  const std::shared_ptr<grpc::Channel>& ChannelOf(const Stub& stub) const;

 private:
  using Clock = RequestContext::Clock;

  struct Server {
    explicit Server(std::shared_ptr<grpc::Channel> dialled)
        : channel(std::move(dialled)), stub(channel) {}

    const std::shared_ptr<grpc::Channel> channel;
    Stub stub;
  };

  // The first server that is connected, from the current one on and apart from those `tried`.
  StatusOr<size_t> Choose(RequestContext& context, const std::vector<bool>& tried);
  Status NoneAnswers() const;
  void NoticeHangUp();

  const Remote remote_;
  std::deque<Server> servers_;
  std::atomic<size_t> current_ = 0;
  std::atomic<Clock::time_point> last_answer_{};
};

// One call, tied to its request's deadline and cancellation.
class Call {
 public:
  Call(RequestContext& context, const Connection& connection);

  grpc::ClientContext* get() { return &call_; }

  // `may_have_written` says that the server may have had all that it needs to commit.
  Status Outcome(const grpc::Status& status, bool may_have_written) const;

 private:
  grpc::ClientContext call_;
  std::stop_callback<std::function<void()>> on_cancel_;
};

// Adds the server's calls to those of `context`.
void CountCalls(const v1::Summary& summary, RequestContext& context);

template <class Reply, class Request>
using UnaryMethod = grpc::Status (Connection::Stub::*)(grpc::ClientContext*, const Request&,
                                                       Reply*);
template <class Reply, class Request>
using StreamMethod = std::unique_ptr<grpc::ClientReader<Reply>> (Connection::Stub::*)(
    grpc::ClientContext*, const Request&);

template <class Reply, class Request>
StatusOr<Reply> CallUnary(RequestContext& context, Connection& connection,
                          UnaryMethod<Reply, Request> method, const Request& request,
                          bool may_write) {
  Reply reply;
  HG_RETURN_IF_ERROR(connection.Try(context, {may_write}, [&](Connection::Stub& stub) {
    Call call(context, connection);
    return call.Outcome((stub.*method)(call.get(), request, &reply), may_write);
  }));
  return reply;
}

// Makes a call, and gives `receive` each message of its answer.
template <class Reply, class Request>
Status ReadStream(RequestContext& context, Connection& connection,
                  StreamMethod<Reply, Request> method, const Request& request, Stakes& stakes,
                  absl::FunctionRef<Status(const Reply&)> receive) {
  return connection.Try(context, stakes, [&](Connection::Stub& stub) {
    Call call(context, connection);
    const auto reader = (stub.*method)(call.get(), request);
    Status received;
    for (Reply reply; received.ok() && reader->Read(&reply);) received = receive(reply);
    if (!received.ok()) call.get()->TryCancel();
    received.Update(call.Outcome(reader->Finish(), stakes.may_write));
    return received;
  });
}

// The same for a call that only reads, on a connection of its own.
template <class Reply, class Request>
Status ReadStream(RequestContext& context, const Remote& remote,
                  StreamMethod<Reply, Request> method, const Request& request,
                  absl::FunctionRef<Status(const Reply&)> receive) {
  Connection connection(remote);
  Stakes stakes;
  return ReadStream<Reply>(context, connection, method, request, stakes, [&](const Reply& reply) {
    stakes.repeatable = false;
    return receive(reply);
  });
}

// Gives `receive` the parts of a result, and returns the summary that ends it.
template <class Request>
StatusOr<v1::Summary> ReadResult(RequestContext& context, Connection& connection,
                                 StreamMethod<v1::Result, Request> method, const Request& request,
                                 Stakes& stakes,
                                 absl::FunctionRef<Status(const v1::Result&)> receive) {
  std::optional<v1::Summary> summary;
  const Status read = ReadStream<v1::Result>(context, connection, method, request, stakes,
                                             [&](const v1::Result& part) {
                                               if (!part.has_summary()) return receive(part);
                                               summary = part.summary();
                                               stakes.repeatable = false;
                                               return OkStatus();
                                             });
  if (!summary) return read.ok() ? Internal("the server's result has no end") : read;
  CountCalls(*summary, context);
  return *std::move(summary);
}

// Protobuf's strings take nothing else.
Status CheckUtf8(std::string_view request);

}  // namespace hopgraph

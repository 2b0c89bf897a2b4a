#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "proto/objects.grpc.pb.h"
#include "server/event_loop.h"
#include "server/grpc_calls.h"

namespace hopgraph {

// Serves the calls of Objects.ReadStream that arrive on one completion queue. A cached read costs
// less than waking a thread, so one thread answers the quick requests of them all.
class ReadStreams {
 public:
  using Service = objects::v1::Objects::WithAsyncMethod_ReadStream<objects::v1::Objects::Service>;
  using Answer = std::function<Status(Visit&, const objects::v1::ReadRequest&,
                                      objects::v1::ReadReply&, Reservation& memory)>;

  // The first two arguments must outlive this, and this the server.
  ReadStreams(GrpcCalls& calls, Service& service, Answer answer, grpc::ServerBuilder& builder);

  // As in ObjectsApi.
  void Start();
  void Stop();

 private:
  class Stream;

  void AwaitStream();

  GrpcCalls& calls_;
  Service& service_;
  const Answer answer_;
  const std::unique_ptr<grpc::ServerCompletionQueue> queue_;
  std::mutex mutex_;
  std::condition_variable stream_ended_;
  size_t streams_ = 0;
  std::optional<EventLoop> loop_;
};

}  // namespace hopgraph

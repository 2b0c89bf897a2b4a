#include "server/objects_grpc.h"

#include "objects/object_cache.h"
#include "objects/reads.h"
#include "objects/writes.h"
#include "proto/objects.grpc.pb.h"

namespace hopgraph {
namespace {

class ObjectsService final : public objects::v1::Objects::Service {
 public:
  explicit ObjectsService(GrpcCalls& calls) : calls_(calls), cache_(calls.gate().budget()) {}

 private:
  using ReadRequest = objects::v1::ReadRequest;
  using ReadReply = objects::v1::ReadReply;
  using Stream = grpc::ServerReaderWriter<ReadReply, ReadRequest>;

  grpc::Status Read(grpc::ServerContext* call, const ReadRequest* request,
                    ReadReply* reply) override {
    return calls_.Handle(*call, Role::kUser, calls_.query_timeout(), [&](Visit& visit) {
      Reservation memory(visit.context().budget());
      return Answer(visit, *request, *reply, memory);
    });
  }

  // The stream is a subscription, so an idle one takes no request's room and delays no shutdown.
  // Each message is a request, with its own deadline and the rights of its moment.
  grpc::Status ReadStream(grpc::ServerContext* call, Stream* stream) override {
    grpc::Status last;
    const grpc::Status ended = calls_.Handle(*call, Role::kUser, Seconds::zero(), [&](Visit& own) {
      own.Describe("ReadStream");
      return own.Subscribe([&]() -> Status {
        for (ReadRequest request; last.ok() && ReadFrom(own, *stream, request);) {
          HG_RETURN_IF_ERROR(own.context().Check());
          last = AnswerOn(*call, *stream, request);
          // Requests are too small to earn back the pauses between them.
          own.patience().Renew(calls_.gate().client_timeout());
        }
        return OkStatus();
      });
    });
    return last.ok() ? ended : last;
  }

  grpc::Status Write(grpc::ServerContext* call, const objects::v1::WriteRequest* request,
                     objects::v1::WriteReply* reply) override {
    return calls_.Handle(*call, Role::kUser, calls_.query_timeout(), [&](Visit& visit) {
      visit.Describe(RequestKind::kObjectWrite, fmt::format("{} writes", request->writes_size()));
      const Backend& backend = visit.backend();
      return objects::ServeWrites(visit.context(), backend.cluster, *backend.coordinator.dql(),
                                  *request, *reply);
    });
  }

  grpc::Status AnswerOn(grpc::ServerContext& call, Stream& stream, const ReadRequest& request) {
    return calls_.Handle(call, Role::kUser, calls_.query_timeout(), [&](Visit& visit) {
      Reservation memory(visit.context().budget());
      ReadReply reply;
      HG_RETURN_IF_ERROR(Answer(visit, request, reply, memory));
      return WriteTo(visit, stream, reply) ? OkStatus() : Cancelled("the client has left");
    });
  }

  Status Answer(Visit& visit, const ReadRequest& request, ReadReply& reply, Reservation& memory) {
    visit.Describe(RequestKind::kObjectRead, fmt::format("{} reads", request.reads_size()));
    return objects::ServeReads(visit.context(), visit.backend().cluster, visit.session(), cache_,
                               request, reply, memory);
  }

  GrpcCalls& calls_;
  objects::ObjectCache cache_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeObjectsService(GrpcCalls& calls) {
  return std::make_unique<ObjectsService>(calls);
}

}  // namespace hopgraph

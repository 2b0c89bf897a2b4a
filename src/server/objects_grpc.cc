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

  grpc::Status Read(grpc::ServerContext* call, const ReadRequest* request,
                    ReadReply* reply) override {
    return calls_.Handle(*call, Role::kUser, calls_.query_timeout(), [&](Visit& visit) {
      Reservation memory(visit.context().budget());
      return Answer(visit, *request, *reply, memory);
    });
  }

  // The stream counts as one running request. Each message is another, with its own deadline and
  // the rights of its moment.
  grpc::Status ReadStream(grpc::ServerContext* call,
                          grpc::ServerReaderWriter<ReadReply, ReadRequest>* stream) override {
    grpc::Status last;
    const grpc::Status ended = calls_.Handle(*call, Role::kUser, Seconds::zero(), [&](Visit& own) {
      own.Describe("ReadStream");
      const std::stop_callback on_kill(own.context().stop_token(), [call] { call->TryCancel(); });
      for (ReadRequest request; last.ok() && stream->Read(&request);) {
        last = calls_.Handle(*call, Role::kUser, calls_.query_timeout(), [&](Visit& visit) {
          Reservation memory(visit.context().budget());
          ReadReply reply;
          HG_RETURN_IF_ERROR(Answer(visit, request, reply, memory));
          return WriteTo(visit, *stream, reply) ? OkStatus() : Cancelled("the client has left");
        });
      }
      return OkStatus();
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

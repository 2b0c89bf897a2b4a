#include "server/objects_grpc.h"

#include <grpcpp/server_builder.h>

#include <list>

#include "base/parallel.h"
#include "objects/object_cache.h"
#include "objects/reads.h"
#include "objects/writes.h"
#include "server/read_streams.h"

namespace hopgraph {
namespace {

class ObjectsService final : public ObjectsApi, private ReadStreams::Service {
 public:
  ObjectsService(GrpcCalls& calls, grpc::ServerBuilder& builder)
      : calls_(calls), cache_(calls.gate().budget()) {
    builder.RegisterService(this);
    ReadStreams::Service& service = *this;
    for (size_t core = 0; core < CoreCount(); core += 2) {
      streams_.emplace_back(calls, service, std::bind_front(&ObjectsService::Answer, this),
                            builder);
    }
  }

  void Start() override { std::ranges::for_each(streams_, &ReadStreams::Start); }
  void Stop() override { std::ranges::for_each(streams_, &ReadStreams::Stop); }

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
  std::list<ReadStreams> streams_;  // One for every two cores.
};

}  // namespace

std::unique_ptr<ObjectsApi> ObjectsApi::Make(GrpcCalls& calls, grpc::ServerBuilder& builder) {
  return std::make_unique<ObjectsService>(calls, builder);
}

}  // namespace hopgraph

#include "server/standard_services.h"

#include <google/protobuf/descriptor.pb.h>

#include <algorithm>
#include <map>

#include "proto/health.grpc.pb.h"
#include "proto/reflection.grpc.pb.h"

namespace hopgraph {
namespace {

namespace health = grpc::health::v1;
namespace reflection = grpc::reflection::v1alpha;

class HealthService final : public health::Health::Service {
 public:
  HealthService(GrpcCalls& calls, std::span<const char* const> services)
      : calls_(calls), services_(services) {}

  grpc::Status Check(grpc::ServerContext* call, const health::HealthCheckRequest* message,
                     health::HealthCheckResponse* reply) override {
    const auto is_asked = [&](const char* name) { return message->service() == name; };
    if (!message->service().empty() && std::ranges::none_of(services_, is_asked)) {
      return Verdict(*call, NotFound("this server has no such service"));
    }
    Visit visit(calls_.gate());
    visit.Classify(RequestKind::kProbe);
    const bool ready =
        visit.Enter({}, Role::kAnyone).ok() && visit.backend().coordinator.Ready().ok();
    reply->set_status(ready ? health::HealthCheckResponse::SERVING
                            : health::HealthCheckResponse::NOT_SERVING);
    return grpc::Status::OK;
  }

 private:
  GrpcCalls& calls_;
  const std::span<const char* const> services_;
};

class ReflectionService final : public reflection::ServerReflection::Service {
 public:
  ReflectionService(GrpcCalls& calls, std::span<const char* const> services)
      : calls_(calls), services_(services) {
    for (const char* name : services) {
      const google::protobuf::ServiceDescriptor* service = pool_.FindServiceByName(name);
      HG_CHECK(service != nullptr);
      Publish(*service->file());
    }
  }

  grpc::Status ServerReflectionInfo(
      grpc::ServerContext* call,
      grpc::ServerReaderWriter<reflection::ServerReflectionResponse,
                               reflection::ServerReflectionRequest>* stream) override {
    return calls_.Handle(*call, Role::kUser, calls_.query_timeout(), [&](Visit& visit) -> Status {
      visit.Describe("ServerReflectionInfo");
      for (reflection::ServerReflectionRequest request; ReadFrom(visit, *stream, request);) {
        if (!WriteTo(visit, *stream, Answer(request))) return Cancelled("the client has left");
      }
      return OkStatus();
    });
  }

 private:
  void Publish(const google::protobuf::FileDescriptor& file) {
    google::protobuf::FileDescriptorProto description;
    file.CopyTo(&description);
    files_[file.name()] = description.SerializeAsString();
    for (int i = 0; i < file.dependency_count(); ++i) Publish(*file.dependency(i));
  }

  reflection::ServerReflectionResponse Answer(
      const reflection::ServerReflectionRequest& request) const {
    reflection::ServerReflectionResponse reply;
    reply.set_valid_host(request.host());
    *reply.mutable_original_request() = request;
    if (request.has_list_services()) {
      for (const char* name : services_) {
        reply.mutable_list_services_response()->add_service()->set_name(name);
      }
      return reply;
    }
    const google::protobuf::FileDescriptor* home =
        pool_.FindFileContainingSymbol(request.file_containing_symbol());
    const auto file = files_.find(home != nullptr ? home->name() : request.file_by_filename());
    if (file != files_.end()) {
      reply.mutable_file_descriptor_response()->add_file_descriptor_proto(file->second);
    } else {
      reply.mutable_error_response()->set_error_code(grpc::NOT_FOUND);
      reply.mutable_error_response()->set_error_message("there is no such file or symbol");
    }
    return reply;
  }

  GrpcCalls& calls_;
  const std::span<const char* const> services_;
  const google::protobuf::DescriptorPool& pool_ =
      *google::protobuf::DescriptorPool::generated_pool();
  std::map<std::string, std::string> files_;  // Each one's description, by its name.
};

}  // namespace

std::unique_ptr<grpc::Service> MakeHealthService(GrpcCalls& calls,
                                                 std::span<const char* const> services) {
  return std::make_unique<HealthService>(calls, services);
}

std::unique_ptr<grpc::Service> MakeReflectionService(GrpcCalls& calls,
                                                     std::span<const char* const> services) {
  return std::make_unique<ReflectionService>(calls, services);
}

}  // namespace hopgraph

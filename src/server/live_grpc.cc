#include "server/live_grpc.h"

#include "coordinator/feeds.h"
#include "proto/feeds.grpc.pb.h"
#include "proto/live.grpc.pb.h"
#include "server/live_stream.h"
#include "server/wire.h"

namespace hopgraph {
namespace {

StatusOr<LiveQuery> LiveQueryOf(const v1::SubscribeRequest& message) {
  if (!message.has_dql() && !message.has_sparql()) {
    return InvalidArgument("the request must hold either 'sparql' or 'dql'");
  }
  if (message.ByteSizeLong() > kMostLiveQueryBytes) {
    return InvalidArgument("a live query may have at most {} MiB", kMostLiveQueryBytes >> 20);
  }
  v1::SparqlRequest options;
  options.set_base_iri(message.base_iri());
  *options.mutable_parameters() = message.sparql_parameters();
  HG_ASSIGN_OR_RETURN(SparqlRequest checked, FromWire(options));
  LiveQuery query{.is_dql = message.has_dql(),
                  .text = message.has_dql() ? message.dql() : message.sparql(),
                  .format = message.format(),
                  .base_iri = message.base_iri(),
                  .sparql_parameters = std::move(checked.parameters)};
  for (const auto& [name, value] : message.parameters()) query.parameters[name] = value;
  return query;
}

class LiveService final : public v1::Live::Service {
 public:
  explicit LiveService(GrpcCalls& calls) : calls_(calls) {}

 private:
  grpc::Status Subscribe(grpc::ServerContext* call, const v1::SubscribeRequest* message,
                         grpc::ServerWriter<v1::LiveResult>* writer) override {
    return calls_.Handle(*call, Role::kUser, Seconds::zero(), [&](Visit& visit) -> Status {
      HG_ASSIGN_OR_RETURN(const LiveQuery query, LiveQueryOf(*message));
      const auto send = [&](uint64_t position, std::string_view document) {
        constexpr size_t kPieceBytes = 1 << 20;
        v1::LiveResult piece;
        piece.set_position(position);
        do {
          piece.set_text(std::string(document.substr(0, kPieceBytes)));
          document.remove_prefix(piece.text().size());
          piece.set_more(!document.empty());
          if (!WriteTo(visit, *writer, piece)) return Cancelled("the client has left");
        } while (piece.more());
        return OkStatus();
      };
      const auto left_to_pings = [] { return OkStatus(); };
      return StreamLiveQuery(visit, query, {send, left_to_pings});
    });
  }

  GrpcCalls& calls_;
};

class FeedsService final : public v1::Feeds::Service {
 public:
  explicit FeedsService(GrpcCalls& calls) : calls_(calls) {}

 private:
  grpc::Status Advance(grpc::ServerContext* call, const v1::FeedBatch* message,
                       v1::FeedPosition* reply) override {
    return calls_.Handle(*call, Role::kUser, calls_.query_timeout(), [&](Visit& visit) -> Status {
      visit.Describe(RequestKind::kLoad, "Feed " + message->feed());
      FeedBatch batch{message->feed(), message->from(), message->to()};
      for (const std::string& packed : message->quads()) {
        HG_ASSIGN_OR_RETURN(batch.statements.emplace_back(), UnpackQuads(packed));
      }
      const Backend& backend = visit.backend();
      HG_ASSIGN_OR_RETURN(*reply->mutable_position(), AdvanceFeed(visit.context(), backend.cluster,
                                                                  backend.coordinator, batch));
      return OkStatus();
    });
  }

  GrpcCalls& calls_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeLiveService(GrpcCalls& calls) {
  return std::make_unique<LiveService>(calls);
}

std::unique_ptr<grpc::Service> MakeFeedsService(GrpcCalls& calls) {
  return std::make_unique<FeedsService>(calls);
}

}  // namespace hopgraph

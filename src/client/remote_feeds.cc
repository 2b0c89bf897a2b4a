#include "client/remote_feeds.h"

#include "client/connection.h"
#include "proto/feeds.grpc.pb.h"

namespace hopgraph {
namespace {

StatusOr<std::string> SendFeedBatch(RequestContext& context, Connection& connection,
                                    const FeedBatch& batch) {
  HG_RETURN_IF_ERROR(CheckUtf8(batch.feed));
  v1::FeedBatch message;
  message.set_feed(batch.feed);
  message.set_from(batch.from);
  message.set_to(batch.to);
  for (const Quads& quads : batch.statements) {
    HG_RETURN_IF_ERROR(PackQuads(quads, [&](std::string bytes, size_t /*rows*/) {
      message.add_quads(std::move(bytes));
      return OkStatus();
    }));
  }
  v1::FeedPosition reply;
  // A batch is as safe to repeat as a read.
  HG_RETURN_IF_ERROR(connection.Try(context, {}, [&](Connection::Stub& server) {
    Call call(context, connection);
    v1::Feeds::Stub feeds(connection.ChannelOf(server));
    return call.Outcome(feeds.Advance(call.get(), message, &reply), /*may_have_written=*/false);
  }));
  return reply.position();
}

}  // namespace

FeedCall MakeRemoteFeedCall(const Remote& remote) {
  const auto connection = std::make_shared<Connection>(remote);
  return [connection](RequestContext& context, const FeedBatch& batch) {
    return SendFeedBatch(context, *connection, batch);
  };
}

}  // namespace hopgraph

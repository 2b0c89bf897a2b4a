#include "client/remote_ask.h"

#include "client/connection.h"
#include "proto/ask.grpc.pb.h"

namespace hopgraph {

StatusOr<std::string> AskRemote(RequestContext& context, const Remote& remote,
                                const ask::Question& question, bool as_text) {
  v1::AskRequest message;
  for (const std::string* text : {&question.words, &question.reading, &question.sort}) {
    HG_RETURN_IF_ERROR(CheckUtf8(*text));
  }
  for (const std::string& step : question.steps) {
    HG_RETURN_IF_ERROR(CheckUtf8(step));
    message.add_steps(step);
  }
  message.set_words(question.words);
  message.set_reading(question.reading);
  message.set_sort(question.sort);
  message.set_descending(question.descending);
  message.set_limit(question.limit);
  message.set_offset(question.offset);
  message.set_explore(static_cast<v1::AskRequest::Explore>(question.explore));
  message.set_as_text(as_text);
  Connection connection(remote);
  v1::AskReply reply;
  HG_RETURN_IF_ERROR(connection.Try(context, {}, [&](Connection::Stub& server) {
    Call call(context, connection);
    v1::Knowledge::Stub knowledge(connection.ChannelOf(server));
    return call.Outcome(knowledge.Ask(call.get(), message, &reply), /*may_have_written=*/false);
  }));
  return reply.document();
}

}  // namespace hopgraph

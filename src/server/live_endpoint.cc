// Live queries as server-sent events.
#include "base/text.h"
#include "server/http_call.h"
#include "server/live_stream.h"
#include "term/quoting.h"

namespace hopgraph {
namespace {

// Every line of `data` becomes a field, so no text can start an event of its own.
std::string EventOf(std::string fields, std::string_view data) {
  do {
    const std::string_view line = data.substr(0, data.find_first_of("\r\n"));
    fields.append("data: ").append(line) += '\n';
    data.remove_prefix(line.size());
    data.remove_prefix(data.starts_with("\r\n") ? 2 : std::min<size_t>(data.size(), 1));
  } while (!data.empty());
  return fields += '\n';
}

std::string EndEventOf(const Status& error) {
  std::string json =
      fmt::format(R"({{"status":{},"message":)", static_cast<int>(HttpCodeOf(error)));
  AppendQuoted(Message(error), json);
  return EventOf("event: end\n", json + '}');
}

StatusOr<LiveQuery> LiveQueryIn(HttpCall& call) {
  Parameters& parameters = call.parameters();
  if (call.request().method == "POST") {
    if (!EqualsIgnoringCase(call.BodyType(), "application/x-www-form-urlencoded")) {
      return HttpError(HttpCode::kUnsupportedMediaType,
                       "the Content-Type must be application/x-www-form-urlencoded");
    }
    HG_ASSIGN_OR_RETURN(const std::string form, call.ReadBody(kMostLiveQueryBytes));
    HG_RETURN_IF_ERROR(parameters.Parse(form));
  }
  HG_ASSIGN_OR_RETURN(const auto sparql, parameters.One("query"));
  HG_ASSIGN_OR_RETURN(const auto dql, parameters.One("dql"));
  HG_ASSIGN_OR_RETURN(const auto format, parameters.One("format"));
  if (sparql.has_value() == dql.has_value()) {
    return InvalidArgument("the request must hold either 'query', in SPARQL, or 'dql'");
  }
  LiveQuery query{.is_dql = dql.has_value(),
                  .text = std::string(dql ? *dql : *sparql),
                  .format = std::string(format.value_or("")),
                  .base_iri = call.Url()};
  for (const auto& [name, value] : parameters.entries()) {
    if (name.starts_with('$') && !query.parameters.emplace(name, value).second) {
      return InvalidArgument("the parameter '{}' is given more than once", name);
    }
  }
  return query;
}

}  // namespace

Status ServeSubscription(HttpCall& call) {
  HG_RETURN_IF_ERROR(call.AllowMethods({"GET", "POST"}));
  HG_ASSIGN_OR_RETURN(const LiveQuery query, LiveQueryIn(call));
  HG_RETURN_IF_ERROR(call.Start(Seconds::zero()));
  Reply& reply = call.reply();
  bool begun = false;
  bool broken = false;
  const auto push = [&](std::string_view event) {
    if (!std::exchange(begun, true)) {
      reply.SetContentType("text/event-stream");
      reply.head().Add("Cache-Control", "no-store");
    }
    Status pushed = reply.Push(event);
    broken |= !pushed.ok();
    return pushed;
  };
  const auto send = [&](uint64_t position, std::string_view document) {
    return push(EventOf(fmt::format("id: {}\n", position), document));
  };
  const auto keep_alive = [&] { return push(":\n\n"); };
  Status outcome = StreamLiveQuery(call.visit(), query, {send, keep_alive});
  if (!begun || broken) return outcome;
  call.visit().Finish(outcome);
  return push(EndEventOf(outcome));
}

}  // namespace hopgraph

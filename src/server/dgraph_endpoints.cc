// Dgraph's /query, /mutate, /commit and /alter.
#include <simdjson.h>

#include <iterator>

#include "base/text.h"
#include "dql/parser.h"
#include "server/dgraph_protocol.h"
#include "server/http_call.h"
#include "term/quoting.h"
#include "term/uid.h"

namespace hopgraph {
namespace {

constexpr std::string_view kDone = R"("code":"Success","message":"Done")";

StatusOr<TransactionId> TransactionIn(const Parameters& parameters) {
  HG_ASSIGN_OR_RETURN(const auto text, parameters.One("startTs"));
  if (!text || text->empty()) return 0;
  const std::optional<uint64_t> id = ParseWhole<uint64_t>(*text);
  if (!id) return InvalidArgument("startTs is a whole number, not '{}'", *text);
  return *id;
}

StatusOr<DqlOptions> OptionsIn(const Parameters& parameters) {
  DqlOptions options;
  HG_ASSIGN_OR_RETURN(options.transaction, TransactionIn(parameters));
  HG_ASSIGN_OR_RETURN(options.answer.debug, parameters.Flag("debug", false));
  HG_ASSIGN_OR_RETURN(options.explain, ExplainIn(parameters));
  HG_ASSIGN_OR_RETURN(options.optimize, parameters.Flag("optimize", true));
  return options;
}

StatusOr<dql::ReplyFormat> FormatIn(const Parameters& parameters) {
  HG_ASSIGN_OR_RETURN(const auto name, parameters.One("respFormat"));
  if (!name || name->empty() || EqualsIgnoringCase(*name, "json")) return dql::ReplyFormat::kJson;
  if (EqualsIgnoringCase(*name, "rdf")) return dql::ReplyFormat::kRdf;
  return InvalidArgument("respFormat is 'json' or 'rdf', not '{}'", *name);
}

// {"query": "...", "variables": {"$name": "..."}}
StatusOr<dql::Document> ParseQueryInJson(Visit& visit, std::string_view body) {
  simdjson::dom::parser parser;
  simdjson::dom::object object;
  body = WithoutByteOrderMark(body);
  if (const auto error = parser.parse(body.data(), body.size()).get(object)) {
    return InvalidArgument("the body is not a JSON object: {}", simdjson::error_message(error));
  }
  std::string_view text;
  if (object["query"].get(text) != simdjson::SUCCESS) {
    return InvalidArgument(R"(the body needs the string "query")");
  }
  visit.Describe(text);
  dql::Parameters parameters;
  if (simdjson::dom::element given;
      object["variables"].get(given) == simdjson::SUCCESS && !given.is_null()) {
    simdjson::dom::object variables;
    if (given.get(variables) != simdjson::SUCCESS)
      return InvalidArgument(R"("variables" must be an object)");
    for (const auto [name, value] : variables) {
      std::string_view value_text;
      if (value.get(value_text) != simdjson::SUCCESS) {
        return InvalidArgument("the variable {} must be given as a string", name);
      }
      parameters[std::string(name)] = value_text;
    }
  }
  return dql::ParseQuery(text, parameters);
}

StatusOr<dql::Request> ParseQueryBody(Visit& visit, std::string_view type, std::string_view body) {
  dql::Request request;
  if (EqualsIgnoringCase(type, kJson)) {
    HG_ASSIGN_OR_RETURN(request.query, ParseQueryInJson(visit, body));
  } else if (EqualsIgnoringCase(type, "application/dql") ||
             EqualsIgnoringCase(type, "application/graphql+-")) {
    HG_ASSIGN_OR_RETURN(request.query, dql::ParseQuery(body, {}));
  } else {
    return InvalidArgument("the Content-Type must be application/dql or application/json");
  }
  return request;
}

StatusOr<dql::Request> ParseMutationBody(Visit& /*visit*/, std::string_view type,
                                         std::string_view body) {
  if (EqualsIgnoringCase(type, kJson)) return dql::ParseJsonRequest(body);
  if (EqualsIgnoringCase(type, "application/rdf")) return dql::ParseRdfRequest(body, {});
  return InvalidArgument("the Content-Type must be application/rdf or application/json");
}

void AppendTransaction(const Visit& visit, TransactionId transaction, uint64_t committed_at,
                       std::string& out) {
  fmt::format_to(std::back_inserter(out), R"("txn":{{"start_ts":{})", transaction);
  if (const std::string ticket = visit.TicketFor(transaction); !ticket.empty()) {
    fmt::format_to(std::back_inserter(out), R"(,"hash":"{}")", ticket);
  }
  if (committed_at != 0)
    fmt::format_to(std::back_inserter(out), R"(,"commit_ts":{})", committed_at);
}

// One request to /query or /mutate, from its body to its reply.
class DqlCall {
 public:
  using Parse = StatusOr<dql::Request> (*)(Visit&, std::string_view type, std::string_view body);

  explicit DqlCall(HttpCall& call) : call_(call), memory_(call.backend().budget) {}

  Status Run(const DqlOptions& options, Parse parse) {
    HG_RETURN_IF_ERROR(call_.RequireUtf8());
    HG_ASSIGN_OR_RETURN(const std::string body, call_.ReadBody());
    HG_RETURN_IF_ERROR(call_.Start(call_.backend().query_timeout));
    call_.visit().Describe(body);
    HG_RETURN_IF_ERROR(ReserveForParsing(body.size(), memory_));
    HG_ASSIGN_OR_RETURN(const dql::Request request, parse(call_.visit(), call_.BodyType(), body));
    latency_.EndParsing();
    DqlService& service = *call_.backend().coordinator.dql();
    HG_ASSIGN_OR_RETURN(outcome_, service.Run(call_.context(), request, options, memory_));
    return OkStatus();
  }

  Status SendPlans() {
    call_.reply().SetContentType(kPlainText);
    return call_.reply().Write(outcome_.plans);
  }

  Status SendAnswer(dql::ReplyFormat format) {
    Reply& reply = call_.reply();
    HG_RETURN_IF_ERROR(reply.Write(R"({"data":)"));
    std::string text;
    if (format == dql::ReplyFormat::kRdf) {
      AppendQuoted(outcome_.answer, text);
    } else {
      HG_RETURN_IF_ERROR(
          reply.Write(outcome_.answer.empty() ? "{}" : std::string_view(outcome_.answer)));
    }
    BeginExtensions(text);
    text += R"(},"metrics":{"num_uids":{)";
    for (bool first = true; const auto& [predicate, count] : outcome_.touched) {
      if (!std::exchange(first, false)) text += ',';
      AppendQuoted(predicate, text);
      fmt::format_to(std::back_inserter(text), ":{}", count);
    }
    return reply.Write(text += "}}}}");
  }

  Status SendMutated() {
    std::string text =
        fmt::format(R"({{"data":{{{},"queries":{},"uids":{{)", kDone,
                    outcome_.answer.empty() ? "null" : std::string_view(outcome_.answer));
    for (bool first = true; const auto& [label, node] : outcome_.new_nodes) {
      if (!std::exchange(first, false)) text += ',';
      AppendQuoted(label, text);
      text += ":\"";
      AppendUid(node, text);
      text += '"';
    }
    BeginExtensions(text += "}}");
    // Clients merge these and send them back with the commit, which has no need of them.
    return call_.reply().Write(text += R"(,"keys":[],"preds":[]}}})");
  }

 private:
  // Leaves "extensions" and its "txn" open.
  void BeginExtensions(std::string& out) const {
    const uint64_t total = latency_.total_ns();
    fmt::format_to(std::back_inserter(out),
                   R"(,"extensions":{{"server_latency":{{"parsing_ns":{},"processing_ns":{},)"
                   R"("encoding_ns":0,"assign_timestamp_ns":0,"total_ns":{}}},)",
                   latency_.parsing_ns(), total - latency_.parsing_ns(), total);
    AppendTransaction(call_.visit(), outcome_.transaction, outcome_.committed_at, out);
  }

  HttpCall& call_;
  DgraphLatency latency_;
  Reservation memory_;
  DqlOutcome outcome_;
};

// As with Dgraph, an error has the code 200 unless it is HTTP's own or refuses the caller.
std::string WriteDgraphError(const Status& error, HttpCode& code) {
  const bool refusal = code == HttpCode::kUnauthorized || code == HttpCode::kForbidden;
  if (!IsHttpError(error) && !refusal) code = HttpCode::kOk;
  std::string text = R"({"errors":[{"message":)";
  AppendQuoted(Message(AsDgraphError(error)), text);
  return fmt::format(R"({},"extensions":{{"code":"{}"}}}}],"data":null}})", text,
                     absl::IsInvalidArgument(error) ? "ErrorInvalidRequest" : "Error");
}

Status BeginDgraphCall(HttpCall& call) {
  call.reply().SetContentType(kJson);
  HG_ASSIGN_OR_RETURN(const auto ticket, call.parameters().One("hash"));
  call.visit().PresentTicket(ticket.value_or(""));
  return call.AllowMethods({"POST", "PUT"});
}

}  // namespace

void UseDgraphErrors(Reply& reply) { reply.SetErrorForm(kJson, WriteDgraphError); }

Status ServeDqlQuery(HttpCall& call) {
  HG_RETURN_IF_ERROR(BeginDgraphCall(call));
  HG_ASSIGN_OR_RETURN(DqlOptions options, OptionsIn(call.parameters()));
  HG_ASSIGN_OR_RETURN(options.answer.format, FormatIn(call.parameters()));
  HG_ASSIGN_OR_RETURN(const bool read_only, call.parameters().Flag("ro", false));
  HG_ASSIGN_OR_RETURN(const bool best_effort, call.parameters().Flag("be", false));
  options.read_only = read_only || best_effort;
  DqlCall query(call);
  HG_RETURN_IF_ERROR(query.Run(options, ParseQueryBody));
  return options.explain == Explain::kNo ? query.SendAnswer(options.answer.format)
                                         : query.SendPlans();
}

Status ServeDqlMutation(HttpCall& call) {
  HG_RETURN_IF_ERROR(BeginDgraphCall(call));
  HG_ASSIGN_OR_RETURN(DqlOptions options, OptionsIn(call.parameters()));
  HG_ASSIGN_OR_RETURN(options.commit, call.parameters().Flag("commitNow", false));
  DqlCall mutation(call);
  HG_RETURN_IF_ERROR(mutation.Run(options, ParseMutationBody));
  return options.explain == Explain::kNo ? mutation.SendMutated() : mutation.SendPlans();
}

Status ServeDqlCommit(HttpCall& call) {
  HG_RETURN_IF_ERROR(BeginDgraphCall(call));
  HG_ASSIGN_OR_RETURN(const TransactionId transaction, TransactionIn(call.parameters()));
  if (transaction == 0) return InvalidArgument("the parameter startTs is missing");
  HG_ASSIGN_OR_RETURN(const bool abort, call.parameters().Flag("abort", false));
  HG_RETURN_IF_ERROR(call.ReadBody().status());
  HG_RETURN_IF_ERROR(call.Start(call.backend().query_timeout));
  DqlService& service = *call.backend().coordinator.dql();
  if (abort) {
    HG_RETURN_IF_ERROR(service.Abort(call.context(), transaction));
    return call.reply().Write(fmt::format("{{{}}}", kDone));
  }
  HG_ASSIGN_OR_RETURN(const uint64_t committed_at, service.Commit(call.context(), transaction));
  std::string text = fmt::format(R"({{"data":{{{}}},"extensions":{{)", kDone);
  AppendTransaction(call.visit(), transaction, committed_at, text);
  return call.reply().Write(text += "}}}");
}

Status ServeDqlAlter(HttpCall& call) {
  HG_RETURN_IF_ERROR(BeginDgraphCall(call));
  HG_ASSIGN_OR_RETURN(const bool background, call.parameters().Flag("runInBackground", false));
  HG_ASSIGN_OR_RETURN(std::string body, call.ReadBody());
  HG_RETURN_IF_ERROR(call.Start(Seconds::zero()));
  Reservation memory(call.backend().budget);
  HG_RETURN_IF_ERROR(ReserveForParsing(body.size(), memory));
  HG_ASSIGN_OR_RETURN(DqlAlteration alteration, ParseAlteration(std::move(body)));
  alteration.background |= background;
  HG_RETURN_IF_ERROR(call.backend().coordinator.dql()->Alter(call.context(), alteration));
  return call.reply().Write(fmt::format(R"({{"data":{{{}}}}})", kDone));
}

}  // namespace hopgraph

// The SPARQL 1.1 Protocol.
#include "base/text.h"
#include "formats/discarding_sink.h"
#include "formats/rdf_reader.h"
#include "server/http_call.h"
#include "server/negotiated_sink.h"
#include "term/iri.h"

namespace hopgraph {
namespace {

using Allow = SparqlRequest::Allow;

constexpr std::string_view kServiceDescription = R"(
@prefix sd: <http://www.w3.org/ns/sparql-service-description#> .
@prefix format: <http://www.w3.org/ns/formats/> .
[] a sd:Service ;
  sd:endpoint <> ;
  sd:supportedLanguage sd:SPARQL10Query, sd:SPARQL11Query, sd:SPARQL11Update ;
  sd:feature sd:EmptyGraphs ;
  sd:defaultEntailmentRegime <http://www.w3.org/ns/entailment/Simple> ;
  sd:resultFormat format:SPARQL_Results_JSON, format:SPARQL_Results_XML, format:SPARQL_Results_CSV,
    format:SPARQL_Results_TSV, format:N-Triples, format:N-Quads, format:Turtle, format:TriG,
    format:RDF_XML ;
  sd:inputFormat format:N-Triples, format:N-Quads, format:Turtle, format:TriG, format:RDF_XML .
)";

Status DescribeService(HttpCall& call) {
  NegotiatedSink sink(call.reply(), call.request().Field("Accept"));
  StringSource source(kServiceDescription);
  HG_RETURN_IF_ERROR(sink.BeginGraph());
  HG_RETURN_IF_ERROR(ReadQuads(source, {.format = Format::kTurtle, .base_iri = call.Url()},
                               [&sink](const Quads& quads) { return sink.Statements(quads); }));
  return sink.End();
}

// Returns the operation that is the body, with its kind in `allow`. A form's fields join the
// call's parameters instead.
StatusOr<std::string> ReadPost(HttpCall& call, Allow& allow) {
  const std::string_view type = call.BodyType();
  if (EqualsIgnoringCase(type, "application/x-www-form-urlencoded")) {
    HG_ASSIGN_OR_RETURN(const std::string form, call.ReadBody());
    HG_RETURN_IF_ERROR(call.parameters().Parse(form));
    return std::string();
  }
  if (EqualsIgnoringCase(type, "application/sparql-query")) {
    allow = Allow::kQuery;
  } else if (EqualsIgnoringCase(type, "application/sparql-update")) {
    allow = Allow::kUpdate;
  } else {
    return HttpError(HttpCode::kUnsupportedMediaType,
                     "the Content-Type must be application/sparql-query, "
                     "application/sparql-update or application/x-www-form-urlencoded");
  }
  HG_RETURN_IF_ERROR(call.RequireUtf8());
  return call.ReadBody();
}

StatusOr<std::vector<std::string>> GraphsIn(const Parameters& parameters, std::string_view name) {
  std::vector<std::string> iris = parameters.All(name);
  std::erase(iris, "");  // A form's empty box.
  for (const std::string& iri : iris) HG_RETURN_IF_ERROR(WithContext(CheckIri(iri), name));
  return iris;
}

Status ReadOptionsOf(const Parameters& parameters, SparqlRequest& request) {
  const bool update = request.allow == Allow::kUpdate;
  HG_ASSIGN_OR_RETURN(request.default_graphs,
                      GraphsIn(parameters, update ? "using-graph-uri" : "default-graph-uri"));
  HG_ASSIGN_OR_RETURN(request.named_graphs,
                      GraphsIn(parameters, update ? "using-named-graph-uri" : "named-graph-uri"));

  HG_ASSIGN_OR_RETURN(request.explain, ExplainIn(parameters));
  HG_ASSIGN_OR_RETURN(request.optimize, parameters.Flag("optimize", true));
  return OkStatus();
}

Status Run(HttpCall& call, const SparqlRequest& request) {
  HG_RETURN_IF_ERROR(call.Start(call.backend().query_timeout));
  call.visit().Describe(
      request.allow == Allow::kUpdate ? RequestKind::kSparqlUpdate : RequestKind::kSparqlQuery,
      request.text);
  Coordinator& coordinator = call.backend().coordinator;
  if (request.explain != Explain::kNo) {
    DiscardingSink sink;
    HG_ASSIGN_OR_RETURN(const auto outcome, coordinator.Sparql(call.context(), request, sink));
    return call.reply().Write(outcome.plan);
  }
  NegotiatedSink sink(call.reply(), call.request().Field("Accept"));
  HG_ASSIGN_OR_RETURN(const auto outcome, coordinator.Sparql(call.context(), request, sink));
  if (outcome.was_update) call.reply().head().code = HttpCode::kNoContent;
  return OkStatus();
}

}  // namespace

Status ServeSparql(HttpCall& call) {
  HG_RETURN_IF_ERROR(call.AllowMethods({"GET", "HEAD", "POST"}));
  SparqlRequest request{.base_iri = call.Url()};
  std::string body;
  if (call.request().method == "POST") {
    HG_ASSIGN_OR_RETURN(body, ReadPost(call, request.allow));
    request.text = body;
  } else if (call.parameters().entries().empty()) {
    return DescribeService(call);
  }

  HG_ASSIGN_OR_RETURN(const auto query, call.parameters().One("query"));
  HG_ASSIGN_OR_RETURN(const auto update, call.parameters().One("update"));
  const int operations =
      (request.allow != Allow::kEither ? 1 : 0) + (query ? 1 : 0) + (update ? 1 : 0);
  if (operations != 1) {
    return InvalidArgument("the request must hold one 'query' or one 'update', and holds {}",
                           operations);
  }
  if (query) {
    request.text = *query;
    request.allow = Allow::kQuery;
  } else if (update) {
    HG_RETURN_IF_ERROR(call.AllowMethods({"POST"}));
    request.text = *update;
    request.allow = Allow::kUpdate;
  }
  HG_RETURN_IF_ERROR(ReadOptionsOf(call.parameters(), request));
  return Run(call, request);
}

}  // namespace hopgraph

// The SPARQL 1.1 Graph Store Protocol, with indirect graph identification.
#include "formats/rdf_reader.h"
#include "server/discarding_sink.h"
#include "server/http_call.h"
#include "server/negotiated_sink.h"
#include "server/rdf_format.h"
#include "term/iri.h"
#include "term/literal.h"

namespace hopgraph {
namespace {

using Type = GraphTarget::Type;

// Strict, because a mistyped parameter would otherwise aim a PUT or DELETE at the whole dataset.
StatusOr<GraphTarget> TargetOf(const Parameters& parameters) {
  GraphTarget target;
  for (const auto& [name, value] : parameters.entries()) {
    if (name == "timeout") continue;
    if (target.type != Type::kDataset) {
      return InvalidArgument("give either 'default' or one 'graph', and no other parameter");
    }
    if (name == "graph") {
      HG_RETURN_IF_ERROR(WithContext(CheckIri(value), "graph"));
      target = {Type::kNamed, value};
    } else if (name == "default" && (value.empty() || value == "true")) {
      target.type = Type::kDefault;
    } else {
      return InvalidArgument("the parameter '{}={}' is neither 'default' nor 'graph=IRI'", name,
                             value);
    }
  }
  return target;
}

// Returns the answer if `text` is an ASK. An IRI that has passed CheckIri is safe in it.
StatusOr<bool> RunOwnSparql(HttpCall& call, std::string_view text) {
  DiscardingSink sink;
  HG_RETURN_IF_ERROR(call.backend().coordinator.Sparql(call.context(), {text}, sink).status());
  return sink.answer();
}

StatusOr<bool> Exists(HttpCall& call, const GraphTarget& target) {
  if (target.type != Type::kNamed) return true;
  return RunOwnSparql(call, fmt::format("ASK {{ GRAPH <{}> {{}} }}", target.iri));
}

Status Delete(HttpCall& call, const GraphTarget& target) {
  std::string update = target.type == Type::kDefault ? "DROP DEFAULT" : "DROP ALL";
  if (target.type == Type::kNamed) update = fmt::format("DROP GRAPH <{}>", target.iri);
  call.reply().head().code = HttpCode::kNoContent;
  return RunOwnSparql(call, update).status();
}

StatusOr<ReadOptions> ReadOptionsOf(HttpCall& call, const GraphTarget& target) {
  const std::optional<Format> format = AsRdf(FormatOfMediaType(call.BodyType()));
  if (!format) {
    return HttpError(HttpCode::kUnsupportedMediaType,
                     "the Content-Type must be text/turtle, application/n-triples, "
                     "application/n-quads, application/trig or application/rdf+xml");
  }
  if (format != Format::kRdfXml) HG_RETURN_IF_ERROR(call.RequireUtf8());
  ReadOptions options{.format = *format,
                      .document_name = "body",
                      .base_iri = target.iri,
                      .graph = target.iri,
                      .parallel = true};
  if (const std::string_view base = call.request().Field("Content-Location"); !base.empty()) {
    HG_ASSIGN_OR_RETURN(options.base_iri, ResolveIri(call.Url(), base));
    HG_RETURN_IF_ERROR(WithContext(CheckIri(options.base_iri), "Content-Location"));
  }
  return options;
}

Status CheckWithin(const GraphTarget& target, const Column& graphs) {
  if (target.type == Type::kDataset) return OkStatus();
  for (size_t row = 0; row < graphs.size(); ++row) {
    const Term graph = graphs[row];
    if (graph.bound() && graph.text().value() != target.iri) {
      return InvalidArgument(
          "the body has statements in another graph, {}; send a dataset to /store without "
          "parameters",
          ToString(graph));
    }
  }
  return OkStatus();
}

Status Upload(HttpCall& call, const GraphTarget& target, bool replace) {
  HG_ASSIGN_OR_RETURN(const ReadOptions options, ReadOptionsOf(call, target));
  HG_ASSIGN_OR_RETURN(ByteSource* const body, call.OpenBody());
  HG_ASSIGN_OR_RETURN(const bool existed, Exists(call, target));
  HG_ASSIGN_OR_RETURN(const auto load,
                      call.backend().coordinator.BeginLoad(call.context(), target, replace));
  HG_RETURN_IF_ERROR(ReadQuads(*body, options, [&](const Quads& quads) {
    HG_RETURN_IF_ERROR(CheckWithin(target, quads.graphs));
    return load->Add(quads);
  }));
  call.reply().head().code = existed ? HttpCode::kNoContent : HttpCode::kCreated;
  return load->Commit();
}

}  // namespace

Status ServeGraphStore(HttpCall& call) {
  HG_RETURN_IF_ERROR(call.AllowMethods({"GET", "HEAD", "PUT", "POST", "DELETE"}));
  HG_ASSIGN_OR_RETURN(const GraphTarget target, TargetOf(call.parameters()));
  // Moving a whole dataset takes as long as it takes.
  HG_RETURN_IF_ERROR(call.Start(Seconds::zero()));
  const std::string& method = call.request().method;
  if (method == "DELETE") return Delete(call, target);
  if (method == "PUT" || method == "POST") return Upload(call, target, method == "PUT");
  NegotiatedSink sink(call.reply(), call.request().Field("Accept"), target.type == Type::kDataset);
  return call.backend().coordinator.Export(call.context(), target, sink);
}

}  // namespace hopgraph

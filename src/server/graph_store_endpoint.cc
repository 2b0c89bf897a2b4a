// The SPARQL 1.1 Graph Store Protocol, with indirect graph identification.
#include "base/text.h"
#include "formats/discarding_sink.h"
#include "formats/lexical.h"
#include "formats/rdf_format.h"
#include "formats/rdf_reader.h"
#include "server/http_call.h"
#include "server/multipart.h"
#include "server/negotiated_sink.h"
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

// A file's name comes first, as clients give most endings a type that says nothing.
StatusOr<ReadOptions> ReadOptionsOf(HttpCall& call, const GraphTarget& target,
                                    std::string_view content_type, std::string_view file_name) {
  std::optional<Format> format = AsRdf(FormatOfFileName(file_name));
  if (!format) format = AsRdf(FormatOfMediaType(content_type));
  const bool named = !file_name.empty() && FindInvalidUtf8(file_name) == std::string_view::npos;
  if (!format) {
    return HttpError(HttpCode::kUnsupportedMediaType,
                     "the Content-Type must be text/turtle, application/n-triples, "
                     "application/n-quads, application/trig or application/rdf+xml");
  }
  if (format != Format::kRdfXml) HG_RETURN_IF_ERROR(RequireUtf8(content_type));
  ReadOptions options{.format = *format,
                      .document_name = std::string(named ? file_name : "body"),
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

// One atomic load of the body, or of all the files of a form.
class Upload {
 public:
  Upload(HttpCall& call, const GraphTarget& target, bool replace)
      : call_(call), target_(target), replace_(replace) {}

  Status Run() && {
    const std::string_view type = call_.request().Field("Content-Type");
    if (EqualsIgnoringCase(call_.BodyType(), "multipart/form-data")) {
      HG_RETURN_IF_ERROR(AddForm(type));
    } else {
      HG_ASSIGN_OR_RETURN(const ReadOptions options, ReadOptionsOf(call_, target_, type, ""));
      HG_ASSIGN_OR_RETURN(ByteSource* const body, call_.OpenBody());
      HG_RETURN_IF_ERROR(Add(*body, options));
    }
    return load_ ? load_->Commit() : InvalidArgument("the form holds no file");
  }

 private:
  Status AddForm(std::string_view type) {
    HG_ASSIGN_OR_RETURN(const std::string body, call_.ReadBody());
    HG_ASSIGN_OR_RETURN(const std::vector<FormPart> parts, SplitMultipart(type, body));
    for (const FormPart& part : parts) {
      HG_ASSIGN_OR_RETURN(const ReadOptions options,
                          ReadOptionsOf(call_, target_, part.content_type, part.file_name));
      StringSource content(part.content);
      HG_RETURN_IF_ERROR(Add(*Decompress(content, CompressionOfFileName(part.file_name)), options));
    }
    return OkStatus();
  }

  Status Add(ByteSource& document, const ReadOptions& options) {
    if (!load_) {
      HG_ASSIGN_OR_RETURN(const bool existed, Exists(call_, target_));
      call_.reply().head().code = existed ? HttpCode::kNoContent : HttpCode::kCreated;
      HG_ASSIGN_OR_RETURN(
          load_, call_.backend().coordinator.BeginLoad(call_.context(), target_, replace_));
    }
    return ReadQuads(document, options, [this](const Quads& quads) {
      HG_RETURN_IF_ERROR(CheckWithin(target_, quads.graphs));
      return load_->Add(quads);
    });
  }

  HttpCall& call_;
  const GraphTarget& target_;
  const bool replace_;
  std::unique_ptr<Load> load_;
};

}  // namespace

Status ServeGraphStore(HttpCall& call) {
  HG_RETURN_IF_ERROR(call.AllowMethods({"GET", "HEAD", "PUT", "POST", "DELETE"}));
  HG_ASSIGN_OR_RETURN(const GraphTarget target, TargetOf(call.parameters()));
  // Moving a whole dataset takes as long as it takes.
  HG_RETURN_IF_ERROR(call.Start(Seconds::zero()));
  const std::string& method = call.request().method;
  if (method != "GET" && method != "HEAD") call.visit().Classify(RequestKind::kLoad);
  if (method == "DELETE") return Delete(call, target);
  if (method == "PUT" || method == "POST") return Upload(call, target, method == "PUT").Run();
  NegotiatedSink sink(call.reply(), call.request().Field("Accept"), target.type == Type::kDataset);
  return call.backend().coordinator.Export(call.context(), target, sink);
}

}  // namespace hopgraph

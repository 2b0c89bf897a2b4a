#include "server/web_sources.h"

#include "base/bounded_input.h"
#include "formats/input.h"
#include "formats/rdf_format.h"
#include "formats/rdf_reader.h"
#include "formats/result_reader.h"
#include "server/limits.h"
#include "server/web_request.h"

namespace hopgraph {
namespace {

constexpr std::string_view kRdfTypes =
    "application/n-triples, application/n-quads, text/turtle, application/trig, "
    "application/rdf+xml;q=0.9, */*;q=0.1";

Status TooLarge(size_t limit) { return ResourceExhausted("the reply passes {} MiB", limit >> 20); }

// File servers call whatever they do not know text/plain or a stream of bytes, so then the name
// decides.
StatusOr<Format> FormatOf(const WebDocument& document) {
  const std::string_view type = document.content_type();
  const std::optional<Format> by_type = AsRdf(FormatOfMediaType(type));
  if (by_type && !type.starts_with("text/plain")) return *by_type;
  const std::string_view url = document.url();
  const std::optional<Format> by_name = FormatOfFileName(url.substr(0, url.find_first_of("?#")));
  if (AsRdf(by_name)) return *by_name;
  if (by_type) return *by_type;
  return InvalidArgument("neither its type, '{}', nor its name is that of an RDF format", type);
}

class WebSources final : public RemoteSources {
 public:
  explicit WebSources(std::vector<Address> allowed) : allowed_(std::move(allowed)) {}

  StatusOr<Answer> Select(RequestContext& context, std::string_view endpoint,
                          std::string_view query, std::span<const std::string> names) override {
    StatusOr<ResultTable> table = Ask(context, endpoint, query);
    if (!table.ok()) return WithContext(table.status(), fmt::format("SERVICE <{}>", endpoint));
    Answer answer{.rows = table->rows};
    for (const std::string& name : names) {
      const size_t index = std::ranges::find(table->variables, name) - table->variables.begin();
      answer.columns.push_back(index < table->columns.size() ? table->columns[index]
                                                             : Column::Repeat({}, table->rows));
    }
    return answer;
  }

  Status Fetch(RequestContext& context, std::string_view iri, std::string_view graph,
               const std::function<Status(Quads)>& emit) override {
    return WithContext(Download(context, iri, graph, emit), fmt::format("LOAD <{}>", iri));
  }

 private:
  StatusOr<ResultTable> Ask(RequestContext& context, std::string_view endpoint,
                            std::string_view query) const {
    HG_ASSIGN_OR_RETURN(const auto document,
                        OpenWebDocument(context, allowed_,
                                        {.url = std::string(endpoint),
                                         .accept = std::string(MediaType(Format::kJson)),
                                         .sparql = std::string(query)}));
    BoundedSource body(*document, limits::kServiceAnswerBytes,
                       TooLarge(limits::kServiceAnswerBytes));
    Reservation memory(context.budget());
    HG_ASSIGN_OR_RETURN(const std::string json, ReadAll(body, memory));
    return ReadJsonResults(json);
  }

  Status Download(RequestContext& context, std::string_view iri, std::string_view graph,
                  const std::function<Status(Quads)>& emit) const {
    HG_ASSIGN_OR_RETURN(const auto document, OpenWebDocument(context, allowed_,
                                                             {.url = std::string(iri),
                                                              .accept = std::string(kRdfTypes)}));
    HG_ASSIGN_OR_RETURN(const Format format, FormatOf(*document));
    const std::unique_ptr<ByteSource> plain = Decompress(*document);
    BoundedSource body(*plain, limits::kLoadedDocumentBytes,
                       TooLarge(limits::kLoadedDocumentBytes));
    return ReadQuads(body,
                     {.format = format,
                      .document_name = "document",
                      .base_iri = document->url(),
                      .graph = std::string(graph)},
                     emit);
  }

  const std::vector<Address> allowed_;
};

}  // namespace

std::unique_ptr<RemoteSources> MakeWebSources(std::vector<Address> allowed) {
  return std::make_unique<WebSources>(std::move(allowed));
}

}  // namespace hopgraph

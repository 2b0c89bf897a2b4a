#include "sparql/parser.h"

#include "sparql/query_parser.h"
#include "sparql/term_reader.h"
#include "sparql/update_parser.h"
#include "term/iri.h"

namespace hopgraph::sparql {
namespace {

StatusOr<Dataset> ProtocolDataset(const ParseOptions& options) {
  Dataset dataset;
  for (const std::string& iri : options.default_graphs) {
    HG_RETURN_IF_ERROR(WithContext(CheckIri(iri), "the request's default graph"));
    dataset.default_graphs.push_back(OwnedTerm::Name(iri));
  }
  for (const std::string& iri : options.named_graphs) {
    HG_RETURN_IF_ERROR(WithContext(CheckIri(iri), "the request's named graph"));
    dataset.named_graphs.push_back(OwnedTerm::Name(iri));
  }
  return dataset;
}

Request ParseRequest(TermReader& in, Allow allow, const Dataset& protocol) {
  in.ReadPrologue();
  if (in.At("SELECT") || in.At("ASK") || in.At("CONSTRUCT") || in.At("DESCRIBE")) {
    if (allow == Allow::kUpdate) in.Fail("expected an update, but this is a query");
    return QueryParser(in).ParseQuery(protocol);
  }
  if (allow == Allow::kQuery) {
    if (AtOperation(in)) in.Fail("expected a query, but this is an update");
    in.FailExpecting("SELECT, ASK, CONSTRUCT or DESCRIBE");
  } else if (allow == Allow::kEither && !AtOperation(in) && !in.At(TokenType::kEnd)) {
    in.FailExpecting("SELECT, ASK, CONSTRUCT, DESCRIBE or an update such as INSERT");
  }
  return ParseUpdate(in, protocol);
}

}  // namespace

StatusOr<Request> Parse(RequestContext& context, std::string_view text, const ParseOptions& options,
                        Reservation& memory) {
  HG_ASSIGN_OR_RETURN(const Dataset protocol, ProtocolDataset(options));
  if (options.parameters != nullptr) HG_RETURN_IF_ERROR(CheckParameters(*options.parameters));
  TermReader in(text, options.base_iri, options.parameters, context, memory);
  Request request = ParseRequest(in, options.allow, protocol);
  if (!in.At(TokenType::kEnd)) in.FailExpecting("the end of the request");
  HG_RETURN_IF_ERROR(in.status());
  HG_RETURN_IF_ERROR(in.CheckParametersUsed());
  return request;
}

}  // namespace hopgraph::sparql

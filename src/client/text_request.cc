#include "client/text_request.h"

#include "dql/request_start.h"
#include "formats/lexical.h"
#include "sparql/term_reader.h"
#include "term/literal.h"
#include "term/uid.h"

namespace hopgraph {
namespace {

// Empty for a term that is neither a literal nor a node with a uid.
std::optional<std::string> DqlTextOf(Term term) {
  LexicalBuffer buffer;
  if (term.is_literal()) return std::string(Lexical(term, buffer));
  const auto node = term.bound() ? UidNodeOfIri(term.text().value()) : std::nullopt;
  if (!node) return std::nullopt;
  std::string uid;
  AppendUid(*node, uid);
  return uid;
}

StatusOr<std::string> DqlValueOf(const std::string& name, const Column& terms) {
  std::string list;
  for (size_t i = 0; i < terms.size(); ++i) {
    const std::optional<std::string> text = DqlTextOf(terms[i]);
    if (!text) return InvalidArgument("in DQL, ${} must be a literal or a node with a uid", name);
    if (terms.size() == 1) return *text;
    // DQL has no way to quote a member of a list.
    if (terms[i].is_literal() && (text->empty() || ScanNumber(*text).size != text->size())) {
      return InvalidArgument("in DQL, the list ${} can hold only numbers and uids", name);
    }
    list.append(i == 0 ? "" : ", ").append(*text);
  }
  return '[' + list + ']';
}

}  // namespace

bool IsQueryText(std::string_view text) {
  if (dql::StartsAsDql(text)) return !dql::StartsAsMutation(text);
  using sparql::TokenType;
  sparql::Lexer in(text);
  while (in.At("BASE") || in.At("PREFIX") || in.At(TokenType::kPrefixedName) ||
         in.At(TokenType::kIri)) {
    in.Advance();
  }
  return in.At("SELECT") || in.At("ASK") || in.At("CONSTRUCT") || in.At("DESCRIBE");
}

StatusOr<std::string> RunText(RequestContext& context, const Database& database,
                              TextRequest request, ResultSink& sink, const WriteText& write) {
  // A request that the server will not let write is safe to send again.
  if (request.allow == sparql::Allow::kEither && IsQueryText(request.text)) {
    request.allow = sparql::Allow::kQuery;
  }
  if (dql::StartsAsDql(request.text)) {
    DqlText in_dql{.text = request.text,
                   .explain = request.explain,
                   .allow = request.allow,
                   .transaction = std::move(request.transaction)};
    for (const auto& [name, terms] : request.parameters) {
      HG_ASSIGN_OR_RETURN(in_dql.parameters['$' + name], DqlValueOf(name, terms));
    }
    return database.dql->Run(context, in_dql, write);
  }
  const SparqlRequest in_sparql{.text = request.text,
                                .allow = request.allow,
                                .base_iri = std::move(request.base_iri),
                                .explain = request.explain,
                                .parameters = std::move(request.parameters),
                                .transaction = std::move(request.transaction)};
  HG_ASSIGN_OR_RETURN(SparqlOutcome outcome,
                      database.coordinator->Sparql(context, in_sparql, sink));
  return std::move(outcome.plan);
}

StatusOr<Column> ParseTerms(RequestContext& context, std::string_view text) {
  Reservation memory(context.budget());
  sparql::TermReader in(text, "", nullptr, context, memory);
  in.ReadPrologue();
  Column terms;
  while (!in.At(sparql::TokenType::kEnd)) {
    if (!in.AtConstant()) in.FailExpecting("an IRI, a number or text in quotes");
    terms.AppendCopy(in.ReadConstant());
  }
  HG_RETURN_IF_ERROR(in.status());
  return terms;
}

}  // namespace hopgraph

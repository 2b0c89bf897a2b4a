// A request in either language, as the command line, the shell and the library send it.
#pragma once

#include <string>
#include <string_view>

#include "client/database.h"

namespace hopgraph {

// By how it begins.
bool IsQueryText(std::string_view text);

struct TextRequest {
  std::string_view text;
  // DQL gets each one's lexical form or uid, and a list as "[1, 2]".
  sparql::Parameters parameters;
  std::string base_iri;
  sparql::Allow allow = sparql::Allow::kEither;
  Explain explain = Explain::kNo;
  TransactionHandle transaction;
};

// SPARQL's result goes to `sink`, and DQL's JSON to `write`. Returns the plans if they were asked
// for.
StatusOr<std::string> RunText(RequestContext& context, const Database& database,
                              TextRequest request, ResultSink& sink, const WriteText& write);

// Reads a prologue, and then any number of IRIs and literals as SPARQL writes them.
StatusOr<Column> ParseTerms(RequestContext& context, std::string_view text);

}  // namespace hopgraph

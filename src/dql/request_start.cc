#include "dql/request_start.h"

#include "dql/scanner.h"

namespace hopgraph::dql {

bool StartsAsDql(std::string_view text) {
  Scanner in(text);
  return in.Peek() == '{' || in.TakeKeyword("query") || in.TakeKeyword("schema") ||
         in.TakeKeyword("upsert") || in.TakeKeyword("fragment");
}

bool StartsAsMutation(std::string_view text) {
  Scanner in(text);
  return in.TakeKeyword("upsert") ||
         (in.Take('{') && (in.TakeKeyword("set") || in.TakeKeyword("delete")) && in.Peek() == '{');
}

}  // namespace hopgraph::dql

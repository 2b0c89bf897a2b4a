// Reads DQL. Errors are InvalidArgument, and give the line, the column and what was expected.
// Nothing here knows the stored schema.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "base/status.h"
#include "catalog/schema.h"
#include "dql/mutation.h"
#include "dql/query.h"

namespace hopgraph::dql {

// The values of $parameters, by name with the "$".
using Parameters = std::map<std::string, std::string, std::less<>>;

StatusOr<Document> ParseQuery(std::string_view text, const Parameters& parameters);
// "@if(...)".
StatusOr<Condition> ParseCondition(std::string_view text);

enum class Action : bool { kSet, kErase };

// These two append to `edges`. `first_line` is the line of the input on which `text` begins.
Status ParseRdfEdges(std::string_view text, Action action, Edges& edges, uint32_t first_line = 1);
// An object or an array of them. An object without a uid becomes the blank node "_:dg.N", with N
// counted in `next_blank`.
Status ParseJsonEdges(std::string_view text, Action action, Edges& edges, uint64_t& next_blank);

// The bodies of /mutate: `{ set {...} delete {...} }` or an upsert block, and the JSON form.
StatusOr<Request> ParseRdfRequest(std::string_view text, const Parameters& parameters);
StatusOr<Request> ParseJsonRequest(std::string_view text);
// Any of a query, a mutation and an upsert block, as RunDQL takes them.
StatusOr<Request> ParseAnyRequest(std::string_view text, const Parameters& parameters);

// Checks the rules that span a request: each variable is defined once and used, none depends on
// itself, and no two blocks or sibling fields share a name.
// The parsers do not call it, since a request may be put together from several texts.
Status CheckRequest(const Request& request);

// True for the predicates and types that Dgraph keeps for itself: "dgraph." and anything but
// "type". CheckRequest refuses writes to them. An export holds some, which a loader should leave
// out.
bool IsReservedName(std::string_view name);

// Predicates and types, as /alter takes them and as an export's schema file has them. Refuses
// what is wrong in itself, such as a tokenizer of another type. Ids are left 0.
StatusOr<SchemaChange> ParseSchema(std::string_view text);
// What ParseSchema reads back.
std::string WriteSchema(const SchemaView& schema);

}  // namespace hopgraph::dql

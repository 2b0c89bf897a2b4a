// Dgraph's conversions between types: the rule for writes to a predicate with a schema, and for
// reading what was stored under an earlier one.
#pragma once

#include <string>

#include "base/status.h"
#include "term/temporal.h"
#include "term/text_arena.h"
#include "term/value_type.h"

namespace hopgraph {

// The nearest type, also for a literal that SPARQL wrote: xsd:long is kInt, xsd:decimal is kFloat,
// xsd:date is kDateTime, and an unknown datatype is kDefault.
ValueType TypeOf(Term value);

// `value` in the form that `type` stores. A string is parsed, and to kPassword it is hashed. The
// result's text is that of `value` or lies in `arena`. Fails with InvalidArgument, quoting the
// value unless it is a password. A term of datatype::kPassword that holds a bcrypt hash is not
// hashed again, and converts to no other type.
StatusOr<Term> Convert(Term value, ValueType type, TextArena& arena);

// `date_time` must be in the form that kDateTime stores.
Moment InstantOf(Term date_time);

// A literal as Dgraph's replies give it, with nothing rounded: as a JSON value, and as the object
// of a statement in a query's RDF output. In JSON, NaN is null and an infinity is the largest
// finite float. A password is empty.
void AppendDqlJson(Term value, std::string& out);
void AppendDqlRdf(Term value, std::string& out);

}  // namespace hopgraph

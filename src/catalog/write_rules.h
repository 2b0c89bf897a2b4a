// What a schema asks of writes to the default graph, in either language.
#pragma once

#include "catalog/schema.h"
#include "catalog/write_set.h"

namespace hopgraph {

// `value` as `predicate` stores it: converted to its type, and with a language only under @lang.
// Nodes are kNode terms. The result's text is that of `value` or lies in `arena`. Fails with
// InvalidArgument, naming the predicate.
StatusOr<Term> ConformValue(const PredicateSchema& predicate, Term value, TextArena& arena);

// What inserting `value` into a predicate that is no list replaces, as a language of SubjectClears.
Term ReplacedLanguage(const PredicateSchema& predicate, Term value, TextArena& arena);

// The refusal of a write that gives a subject two values of a predicate that is no list.
Status SeveralValues(const PredicateSchema& predicate);

// Applies both rules to writes that only erase and insert, as WriteSet::Of makes them. Those have
// no order, so two values for one place are refused. @unique needs a read, and is the caller's.
Status ConformWrites(const SchemaView& schema, WriteSet& writes);

}  // namespace hopgraph

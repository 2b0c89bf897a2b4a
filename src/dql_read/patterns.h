// The clauses that read an attribute.
#pragma once

#include "dql_read/session.h"

namespace hopgraph::dql {

// The statement in which `attribute` leads from `node` to `value`.
TriplePattern Step(const Predicate& predicate, const Attribute& attribute, const Operand& node,
                   const Operand& value);

// Returns a variable for `stored` in the schema's type, dropping the rows that do not convert.
Var Converted(const Predicate& predicate, Var stored, PlanBuilder& plan, Relation& out);

// Returns a variable for the values of `node` as a function or a sort sees them: converted, and
// in the attribute's language, where "." is any and no language means untagged.
Var AddValues(const Predicate& predicate, const Attribute& attribute, const Operand& node,
              PlanBuilder& plan, Relation& out);

// The attribute's first language, or empty for none and for ".".
std::string_view LanguageOf(const Attribute& attribute);
// True if AddValues gives at most one row for a node.
bool HasOneValue(const Predicate& predicate, const Attribute& attribute);

}  // namespace hopgraph::dql

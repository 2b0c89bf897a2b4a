// DQL's writes as plain data, whether they came as RDF, as JSON or in Protobuf.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "dql/query.h"
#include "term/column.h"
#include "term/value_type.h"

namespace hopgraph::dql {

// A kTyped with one of these datatypes holds the name of a variable: uid(v) or val(v).
inline constexpr std::string_view kUidOf = "hopgraph-internal:uid";
inline constexpr std::string_view kValueOf = "hopgraph-internal:val";

// Statements, as columns of one size that own their text. A subject or object is a kNode for a uid,
// a kName for a blank node ("_:a") or an absolute IRI, or a variable. An unbound predicate or
// object is the wildcard, and a wildcard for one language is an unbound object with `languages`.
struct Edges {
  Column subjects;
  Column predicates;  // A kString, with the name as DQL writes it.
  // A literal with a type has been converted to it. One without is a kString or kLangString.
  Column objects;
  std::vector<ValueType> types;  // As stated, or as JSON implies; for a new predicate's schema.
  Column languages;              // Of a wildcard, as a kString; otherwise unbound.
  Column facets;                 // Packed, or unbound.
  std::vector<uint32_t> lines;   // For errors; 0 where there is none.
  // The predicates that JSON gave an array, or a single object, for.
  std::vector<std::string> list_predicates;
  std::vector<std::string> single_predicates;
  // Set before parsing a file. Any <name> is then a blank node, as in Dgraph's loaders, and
  // "uid(v)" in JSON is only text.
  bool from_file = false;

  size_t size() const { return subjects.size(); }
};

struct Mutation {
  Edges erase;
  Edges set;
  std::optional<Condition> condition;  // Of @if.
};

// A query and the mutations that may use its variables. Either part may be empty.
struct Request {
  Document query;
  std::vector<Mutation> mutations;
};

}  // namespace hopgraph::dql

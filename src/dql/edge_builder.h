// What the RDF and JSON parsers share.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/status.h"
#include "dql/mutation.h"
#include "dql/parser.h"
#include "dql/scanner.h"
#include "term/facets.h"

namespace hopgraph::dql {

// Makes the terms of statements and appends them to Edges. Its errors name no place.
class EdgeBuilder {
 public:
  // Both are kStrings, and the language may be unbound. The default is the wildcard.
  struct Predicate {
    Term name;
    Term language;
  };
  struct Object {
    Term term;  // Unbound for the wildcard.
    ValueType type = ValueType::kDefault;
  };

  explicit EdgeBuilder(Edges& edges);

  bool from_file() const { return edges_.from_file; }
  // Holds the text of every term that is given to Add.
  TextArena& arena() { return arena_; }

  // A uid, "_:label" or an IRI.
  StatusOr<Term> Node(std::string_view name);
  // `kind` is kUidOf or kValueOf.
  Term Variable(std::string_view kind, std::string_view name) {
    return arena_.Make(Kind::kTyped, name, kind);
  }
  // "name" or "name@en". The statements of one predicate share its text.
  StatusOr<Predicate> FindPredicate(std::string_view name);
  // Text, with its predicate's language if that has one.
  Term String(const Predicate& predicate, std::string_view text) {
    return predicate.language.bound()
               ? arena_.Make(Kind::kLangString, text, predicate.language.text().value())
               : arena_.Make(Kind::kString, text);
  }
  StatusOr<Object> Literal(std::string_view text, ValueType type);
  // An xsd:dateTime, or unbound if `text` is none.
  Term DateTime(std::string_view text);

  // Fails if a language stands on anything but text or the wildcard.
  Status Add(Term subject, const Predicate& predicate, Object object, std::span<const Facet> facets,
             uint32_t line);

 private:
  Edges& edges_;
  TextArena& arena_;
  absl::flat_hash_map<std::string_view, Predicate> predicates_;
  std::string label_;
};

// Refuses a name that no predicate can have.
Status CheckPredicateName(std::string_view name);
// Refuses any namespace but 0, so that the tenants of an export are never merged.
Status CheckNamespace(std::string_view label);

// Appends RDF statements up to a "}" or the end of the text. Errors are left in `in`.
void ReadRdfEdges(Scanner& in, Action action, Edges& edges);

}  // namespace hopgraph::dql

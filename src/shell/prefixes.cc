#include "shell/prefixes.h"

#include "formats/lexical.h"
#include "sparql/lexer.h"
#include "term/iri.h"
#include "term/uid.h"
#include "term/vocabulary.h"

namespace hopgraph::shell {

Prefixes::Prefixes()
    : iris_{{"dql", std::string(kPredicateIriPrefix)},
            {"owl", "http://www.w3.org/2002/07/owl#"},
            {"rdf", std::string(rdf::kPrefix)},
            {"rdfs", "http://www.w3.org/2000/01/rdf-schema#"},
            {"uid", std::string(kNodeIriPrefix)},
            {"xsd", std::string(xsd::kPrefix)}} {}

bool Prefixes::Learn(std::string_view text) {
  sparql::Lexer in(text);
  for (; in.At("BASE") || in.At("PREFIX"); in.Advance()) {
    const bool is_base = in.At("BASE");
    in.Advance();
    const std::string name(is_base ? "" : in.token().qualifier);
    if (!is_base && (!in.At(sparql::TokenType::kPrefixedName) || !in.token().value.empty()))
      return false;
    if (!is_base) in.Advance();
    StatusOr<std::string> iri = ResolveIri(base_, in.token().value);
    if (!in.At(sparql::TokenType::kIri) || !iri.ok() || !CheckIri(*iri).ok()) return false;
    (is_base ? base_ : iris_[name]) = *std::move(iri);
  }
  return in.At(sparql::TokenType::kEnd) && in.status().ok();
}

std::string Prefixes::Prologue() const {
  std::string text = base_.empty() ? "" : fmt::format("BASE <{}> ", base_);
  for (const auto& [name, iri] : iris_) text += fmt::format("PREFIX {}: <{}> ", name, iri);
  return text + '\n';
}

std::string Prefixes::Abbreviate(std::string_view iri) const {
  std::string shortest = fmt::format("<{}>", iri);
  std::string scratch;
  for (const auto& [name, start] : iris_) {
    if (!iri.starts_with(start)) continue;
    const std::string_view local = iri.substr(start.size());
    const Scanned scanned = ScanLocalName(local, scratch);
    if (scanned.problem == nullptr && scanned.size == local.size() &&
        name.size() + local.size() < shortest.size()) {
      shortest = fmt::format("{}:{}", name, local);
    }
  }
  return shortest;
}

}  // namespace hopgraph::shell

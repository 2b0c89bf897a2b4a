#include "sparql/parameters.h"

#include "formats/lexical.h"
#include "term/iri.h"

namespace hopgraph::sparql {
namespace {

Status CheckParameterTerm(Term term) {
  if (!HasText(term.kind)) return OkStatus();
  const std::string_view value = term.text().value();
  const std::string_view annotation = term.text().annotation();
  if (FindInvalidUtf8(value) != std::string_view::npos ||
      FindInvalidUtf8(annotation) != std::string_view::npos) {
    return InvalidArgument("the text is not valid UTF-8");
  }
  if (term.kind == Kind::kName) return CheckIri(value);
  if (term.kind == Kind::kTyped) return WithContext(CheckIri(annotation), "the datatype");
  if (term.kind == Kind::kLangString && !IsLanguageTag(annotation)) {
    return InvalidArgument("'{}' is not a language tag", annotation);
  }
  return OkStatus();
}

}  // namespace

Status CheckParameters(const Parameters& parameters) {
  for (const auto& [name, terms] : parameters) {
    for (size_t i = 0; i < terms.size(); ++i) {
      if (const Status valid = CheckParameterTerm(terms[i]); !valid.ok()) {
        return WithContext(valid, "the parameter $" + name);
      }
    }
  }
  return OkStatus();
}

}  // namespace hopgraph::sparql

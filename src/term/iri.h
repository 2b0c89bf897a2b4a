#pragma once

#include <string>
#include <string_view>

#include "base/status.h"

namespace hopgraph {

// True for the characters that N-Triples forbids in an IRI.
constexpr bool IsForbiddenInIri(char32_t c) {
  return c <= ' ' || c == '<' || c == '>' || c == '"' || c == '{' || c == '}' || c == '|' ||
         c == '^' || c == '`' || c == '\\';
}

// True if `iri` starts with a scheme.
bool IsAbsoluteIri(std::string_view iri);

// Fails with InvalidArgument, naming the cause, unless `iri` is absolute and free of the
// characters that N-Triples forbids in an IRI. Every IRI that is stored has passed this.
Status CheckIri(std::string_view iri);

// Resolves a reference as RFC 3986 does, dot segments included; an absolute one is kept as it is.
// Fails with InvalidArgument if the reference is relative and `base` is empty.
StatusOr<std::string> ResolveIri(std::string_view base, std::string_view reference);

// Returns "_:" and a random label that nothing else will ever use, as the start of the blank node
// names of one document or request.
std::string FreshBlankPrefix();

}  // namespace hopgraph

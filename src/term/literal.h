// Between a literal's three parts and its one representation as a Term.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "term/term.h"
#include "term/text_arena.h"

namespace hopgraph {

// Returns the literal with exactly this lexical form and datatype; an empty datatype means
// xsd:string. It takes a typed kind only if Lexical gives the same text back, so "1" as an
// xsd:integer is a kInteger and "01" is a kTyped. Literals with a language are always kLangString.
Term MakeLiteral(std::string_view lexical, std::string_view datatype, TextArena& arena);

// Room for the lexical form of any kind that has no text.
using LexicalBuffer = std::array<char, 48>;

// The lexical form of a literal, or the name of a kName. The result may point into `buffer`.
// Numbers have no "+" and no spare zeros: "2", "0.5". A double has the fewest digits that identify
// it, and an exponent ("1.0E16") only outside [1e-6, 1e16). Dates lie in the years 0000 to 9999:
// "2000-01-31", "2000-01-31T23:59:59.5Z".
std::string_view Lexical(Term term, LexicalBuffer& buffer);

// The datatype IRI of a literal.
std::string_view Datatype(Term literal);

// The term in N-Triples syntax, for plans, messages and tests. A kNode is its id in hexadecimal
// and an unbound term is "UNDEF".
std::string ToString(Term term);
void AppendNTriples(Term term, std::string& out);

}  // namespace hopgraph

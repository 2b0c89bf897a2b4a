#pragma once

#include "term/term.h"

namespace hopgraph {

// Whether the two are one term with one copy of its text. Stricter than ==, which reads the text
// and lets language tags be spelled differently.
inline bool SameRepresentation(Term a, Term b) {
  return a.kind == b.kind && a.payload == b.payload;
}

}  // namespace hopgraph

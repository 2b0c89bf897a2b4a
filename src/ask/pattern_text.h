// A pattern in SPARQL and in plain words.
#pragma once

#include <string>

#include "ask/ask.h"
#include "ask/pattern.h"

namespace hopgraph::ask {

// The inside of a group that binds ?result. Patterns that differ only in the order of their parts
// give the same text.
std::string GroupText(const Summary& summary, const Pattern& pattern, bool with_types = true);

// Selects each result once. With an order, the second column is what it sorts by.
std::string SelectText(const Summary& summary, const Pattern& pattern);

// With its id, description and SPARQL.
Interpretation Present(const Summary& summary, const Pattern& pattern);

// What lies at the end of a hop, such as "director" or "director of".
std::string HopLabel(const Summary& summary, Hop hop);

}  // namespace hopgraph::ask

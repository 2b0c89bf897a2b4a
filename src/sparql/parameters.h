#pragma once

#include <functional>
#include <map>
#include <string>

#include "base/status.h"
#include "term/column.h"

namespace hopgraph::sparql {

// The values of a request's $parameters, by name without the "$". Each is one term, or a list for
// IN or VALUES. Nodes are kName terms.
using Parameters = std::map<std::string, Column, std::less<>>;

// Fails with InvalidArgument on a term that the text of a request could not have held.
Status CheckParameters(const Parameters& parameters);

}  // namespace hopgraph::sparql

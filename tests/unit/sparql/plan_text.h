#pragma once

#include <string>

#include "plan/relation.h"

namespace hopgraph::sparql {

// A query's clauses on one line. IRIs under http://e/ are written as :name.
std::string PlanText(const Query& query);

}  // namespace hopgraph::sparql

// What a request is, by how it begins.
#pragma once

#include <string_view>

namespace hopgraph::dql {

// No SPARQL request begins as one of DQL's does.
bool StartsAsDql(std::string_view text);
// True for a mutation or an upsert block.
bool StartsAsMutation(std::string_view text);

}  // namespace hopgraph::dql

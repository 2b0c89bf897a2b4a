// DQL's answers, for people.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"

namespace hopgraph::shell {

// Gives each member of compact JSON a line, apart from those of short objects and arrays.
std::string IndentJson(std::string_view json);

struct SchemaListing {
  struct Predicate {
    std::string name;
    std::string type;        // Such as "[uid]".
    std::string directives;  // Such as "@index(exact) @upsert".
  };
  struct Type {
    std::string name;
    std::string fields;
  };

  std::vector<Predicate> predicates;
  std::vector<Type> types;
};

// Reads the answer to `schema {}`.
StatusOr<SchemaListing> ReadSchemaListing(const std::string& json);

}  // namespace hopgraph::shell

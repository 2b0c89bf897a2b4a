#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hopgraph::shell {

class Session;

struct Completion {
  std::string word;                     // What has been typed of it.
  std::vector<std::string> candidates;  // Ascending. Each starts with `word`, and is printable.
};

// For the word that ends `before`. The cursor stands between the two texts.
Completion Complete(Session& session, std::string_view before, std::string_view after);

}  // namespace hopgraph::shell

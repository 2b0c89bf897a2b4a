#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/status.h"

namespace hopgraph::expr {

// Rewrites an XPath regular expression and its flags (s, m, i, x, q) in the syntax of RE2. Gives
// nothing if it finds either invalid. Fails for what is valid but beyond RE2: back-references.
StatusOr<std::optional<std::string>> TranslateRegex(std::string_view pattern,
                                                    std::string_view flags);

}  // namespace hopgraph::expr

// What may be shown of users' text. Passwords and tokens travel in literals, in DQL's bare values
// and in URLs. None of this parses the text, so text that is malformed hides no less.
#pragma once

#include <string>
#include <string_view>

namespace hopgraph {

// The start of any request, up to the first place where a secret could be.
std::string_view BeforeSecrets(std::string_view request);

// A whole, well-formed query, without all that lies between its first and its last quote.
std::string RedactQuery(std::string_view query);

// The same for each step of a plan.
std::string RedactPlan(std::string_view plan);

// Without the user, password and parameters of each URL in `text`.
std::string RedactUrls(std::string text);

}  // namespace hopgraph

// Passwords, hashed with bcrypt as Dgraph hashes them. Hashing and checking take tens of
// milliseconds, by design.
#pragma once

#include <string>
#include <string_view>

#include "base/status.h"

namespace hopgraph {

// With a fresh salt. Fails with InvalidArgument unless the password has 6 to 72 bytes and no NUL.
StatusOr<std::string> HashPassword(std::string_view password);

// Whether `text` has the form of a bcrypt hash.
bool IsPasswordHash(std::string_view text);
// Refuses a hash whose cost would let one check run for many seconds.
Status CheckPasswordCost(std::string_view hash);

bool PasswordMatches(std::string_view hash, std::string_view password);

}  // namespace hopgraph

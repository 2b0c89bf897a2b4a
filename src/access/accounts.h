#pragma once

#include <map>
#include <memory>
#include <string>
#include <utility>

#include "access/policy.h"

namespace hopgraph {

// Who has proved to be calling.
struct Identity {
  Namespace space = kDefaultNamespace;
  std::string user;
  // Changes with the user's password, which ends all that was granted under the old one.
  std::string stamp;
  bool gave_password = false;  // Rather than a token.
};

// A user, with the rights of all their groups.
struct Account {
  bool is_operator() const { return guardian && identity.space == kDefaultNamespace; }

  Identity identity;
  std::string password_hash;
  bool guardian = false;
  std::shared_ptr<const Rights> rights;
  uint64_t fan_out = 0;  // The budget, if the user is anchored.
};

// The stricter of two budgets, either of which is 0 if there is none.
constexpr uint64_t TighterFanOut(uint64_t a, uint64_t b) {
  return a == 0 || (b != 0 && b < a) ? b : a;
}

// The users of one policy. Immutable.
class Accounts {
 public:
  explicit Accounts(const Policy& policy);

  bool empty() const { return accounts_.empty(); }
  // Null if there is none.
  std::shared_ptr<const Account> Find(Namespace space, const std::string& user) const;
  // Fails with Unauthenticated if the user is gone or has another password now.
  StatusOr<std::shared_ptr<const Account>> Find(const Identity& identity) const;

 private:
  std::map<std::pair<Namespace, std::string>, std::shared_ptr<const Account>> accounts_;
};

// NOLINTNEXTLINE(readability-identifier-naming): it is called like a function.
inline constexpr ErrorMaker Unauthenticated{absl::StatusCode::kUnauthenticated};

}  // namespace hopgraph

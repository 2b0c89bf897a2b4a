#pragma once

#include <absl/container/flat_hash_map.h>

#include <chrono>
#include <memory>
#include <mutex>
#include <optional>
#include <semaphore>
#include <shared_mutex>
#include <string>
#include <string_view>

#include "access/accounts.h"
#include "access/signer.h"

namespace hopgraph {

struct AccessOptions {
  std::string key;
  std::optional<std::string> root_password;  // For the first user, if the store has none.
  std::chrono::seconds token_lifetime = std::chrono::hours(6);
};

struct Tokens {
  std::string access;
  std::string refresh;
};

// Finds out who is calling. A password or token is checked once, and then known by its digest.
// Errors never hold either. Thread-safe.
class Authenticator {
 public:
  // `cluster` and `budget` must outlive the result.
  static StatusOr<std::unique_ptr<Authenticator>> Make(Cluster& cluster, MemoryBudget& budget,
                                                       const AccessOptions& options);

  // The whole cluster, unguarded.
  Cluster& cluster() const { return cluster_; }
  const Signer& signer() const { return signer_; }

  // As of the last snapshot that this process has taken. Makes no call.
  StatusOr<std::shared_ptr<const Accounts>> KnownAccounts();
  // Asks the sequencer for news, without waiting for there to be one, and creates the first user if
  // there is none.
  Status Refresh();

  // These fail with Unauthenticated. They go by the known accounts, and refresh them before they
  // refuse; a Session makes sure that what they accept still holds.
  StatusOr<Identity> CheckPassword(uint64_t space, const std::string& user,
                                   std::string_view password);
  StatusOr<Identity> CheckToken(std::string_view text, Token::Use use);

  StatusOr<Tokens> Issue(const Identity& identity) const;

 private:
  Authenticator(Cluster& cluster, MemoryBudget& budget, const AccessOptions& options,
                std::string root_hash);

  Status CheckKnown(const Identity& identity);
  std::optional<Token> Recall(const std::string& digest);
  void Remember(std::string digest, const Token& token);
  Status CreateRoot();

  Cluster& cluster_;
  MemoryBudget& budget_;
  const Signer signer_;
  const std::chrono::seconds token_lifetime_;
  const std::string root_hash_;   // Empty if no first user is to be made.
  const std::string decoy_hash_;  // An unknown user takes as long to refuse as a wrong password.
  const std::string salt_;        // Of the digests of passwords.
  std::counting_semaphore<> hashing_;  // Leaves cores to those who have logged in.
  std::atomic<int> awaiting_hash_ = 0;

  std::shared_mutex mutex_;  // Guards the rest.
  uint64_t epoch_ = 0;
  std::shared_ptr<const Accounts> accounts_ = std::make_shared<const Accounts>(Policy());
  absl::flat_hash_map<std::string, Token> checked_;  // By digest.
};

}  // namespace hopgraph

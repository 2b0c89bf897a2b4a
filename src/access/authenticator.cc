#include "access/authenticator.h"

#include <absl/cleanup/cleanup.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <thread>

#include "catalog/password.h"

namespace hopgraph {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMostRemembered = 1 << 16;
constexpr std::chrono::days kRefreshLifetime{30};
constexpr int kMostAwaitingHash = 64;

std::chrono::sys_seconds WallSeconds() {
  return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
}

}  // namespace

StatusOr<std::unique_ptr<Authenticator>> Authenticator::Make(Cluster& cluster, MemoryBudget& budget,
                                                             const AccessOptions& options) {
  if (options.key.size() < Signer::kLeastKeyBytes) {
    return InvalidArgument("the access key must have at least {} bytes", Signer::kLeastKeyBytes);
  }
  StatusOr<std::string> root_hash = std::string();
  if (options.root_password) root_hash = HashPassword(*options.root_password);
  HG_RETURN_IF_ERROR(WithContext(root_hash.status(), "the root password"));
  return std::unique_ptr<Authenticator>(
      new Authenticator(cluster, budget, options, *std::move(root_hash)));
}

Authenticator::Authenticator(Cluster& cluster, MemoryBudget& budget, const AccessOptions& options,
                             std::string root_hash)
    : cluster_(cluster),
      budget_(budget),
      signer_(options.key),
      token_lifetime_(options.token_lifetime),
      root_hash_(std::move(root_hash)),
      decoy_hash_(HashPassword("no user has this").value_or("")),
      salt_(signer_.Sign(decoy_hash_)),
      hashing_(std::max(1U, std::thread::hardware_concurrency() / 2)) {}

StatusOr<std::shared_ptr<const Accounts>> Authenticator::KnownAccounts() {
  const std::shared_ptr<const SchemaView> records = cluster_.KnownSchema(kPolicyNamespace);
  if (const std::shared_lock lock(mutex_); epoch_ >= records->epoch()) return accounts_;
  const std::lock_guard lock(mutex_);
  if (epoch_ < records->epoch()) {
    HG_ASSIGN_OR_RETURN(const Policy policy, Policy::Of(*records));
    accounts_ = std::make_shared<const Accounts>(policy);
    epoch_ = records->epoch();
  }
  return accounts_;
}

Status Authenticator::Refresh() {
  if (const Status ready = cluster_.Ready(); !ready.ok()) return Unavailable("{}", Message(ready));
  return HasUsers(cluster_) ? OkStatus() : CreateRoot();
}

Status Authenticator::CreateRoot() {
  if (root_hash_.empty()) {
    return FailedPrecondition("the store has no users yet; start with --root-password-file");
  }
  RequestContext context(budget_, RequestContext::Clock::now() + 10s);
  bool created = false;
  HG_RETURN_IF_ERROR(EditPolicy(context, cluster_, [&](Policy& policy) {
    created = policy.tenants.empty();
    if (created) policy.tenants[kDefaultNamespace].users[kRootUser] = {root_hash_, {kGuardians}};
    return OkStatus();
  }));
  if (created) spdlog::info("created the user {}", kRootUser);
  return OkStatus();
}

Status Authenticator::CheckKnown(const Identity& identity) {
  HG_ASSIGN_OR_RETURN(const auto accounts, KnownAccounts());
  return accounts->Find(identity).status();
}

std::optional<Token> Authenticator::Recall(const std::string& digest) {
  const std::shared_lock lock(mutex_);
  const auto found = checked_.find(digest);
  return found == checked_.end() ? std::nullopt : std::optional(found->second);
}

void Authenticator::Remember(std::string digest, const Token& token) {
  const std::lock_guard lock(mutex_);
  if (checked_.size() >= kMostRemembered) checked_.clear();
  checked_.insert_or_assign(std::move(digest), token);
}

StatusOr<Identity> Authenticator::CheckPassword(uint64_t space, const std::string& user,
                                                std::string_view password) {
  std::string digest =
      Sha256(fmt::format("{}{}/{}/{}{}", salt_, space, user.size(), user, password));
  const auto recall = [&]() -> std::optional<Identity> {
    std::optional<Token> known = Recall(digest);
    if (!known || !CheckKnown(known->identity).ok()) return std::nullopt;
    return std::move(known->identity);
  };
  if (std::optional<Identity> known = recall()) return *std::move(known);

  const absl::Cleanup leave = [this] { --awaiting_hash_; };
  if (++awaiting_hash_ > kMostAwaitingHash) {
    return Unavailable("too many passwords are waiting to be checked; try again");
  }
  const Status refreshed = Refresh();
  hashing_.acquire();
  const absl::Cleanup release = [this] { hashing_.release(); };
  // A pool of connections brings the same password many times at once.
  if (std::optional<Identity> known = recall()) return *std::move(known);
  HG_ASSIGN_OR_RETURN(const auto accounts, KnownAccounts());
  const auto account =
      space < kPolicyNamespace ? accounts->Find(static_cast<Namespace>(space), user) : nullptr;
  if (!PasswordMatches(account ? account->password_hash : decoy_hash_, password) || !account) {
    HG_RETURN_IF_ERROR(refreshed);
    return Unauthenticated("invalid username or password");
  }
  Token token{account->identity};
  token.identity.gave_password = true;
  Remember(std::move(digest), token);
  return token.identity;
}

StatusOr<Identity> Authenticator::CheckToken(std::string_view text, Token::Use use) {
  std::string digest = Sha256(text);
  std::optional<Token> token = Recall(digest);
  if (!token) {
    HG_ASSIGN_OR_RETURN(token, signer_.Read(text));
    Remember(std::move(digest), *token);
  }
  if (token->use != use) return Unauthenticated("access and refresh tokens cannot be swapped");
  // Dgraph's clients refresh their token when they see these words.
  if (token->expiry <= WallSeconds()) return Unauthenticated("Token is expired");
  if (use == Token::Use::kRefresh || !CheckKnown(token->identity).ok()) {
    HG_RETURN_IF_ERROR(Refresh());
    HG_RETURN_IF_ERROR(CheckKnown(token->identity));
  }
  return std::move(token->identity);
}

StatusOr<Tokens> Authenticator::Issue(const Identity& identity) const {
  const std::chrono::sys_seconds start = WallSeconds() + 1s;  // Rounded up.
  Tokens tokens;
  HG_ASSIGN_OR_RETURN(tokens.access,
                      signer_.Write({identity, Token::Use::kAccess, start + token_lifetime_}));
  HG_ASSIGN_OR_RETURN(tokens.refresh,
                      signer_.Write({identity, Token::Use::kRefresh, start + kRefreshLifetime}));
  return tokens;
}

}  // namespace hopgraph

#include "server/gate.h"

#include <absl/strings/escaping.h>

#include "access/session.h"
#include "ask/summary_cache.h"
#include "base/text.h"
#include "coordinator/commit_watch.h"
#include "planner/anchoring.h"

namespace hopgraph {
namespace {

// "[NAMESPACE/]USER:PASSWORD" in base 64.
StatusOr<Identity> IdentifyBasic(Authenticator& authenticator, std::string_view encoded) {
  std::string decoded;
  if (!absl::Base64Unescape({encoded.data(), encoded.size()}, &decoded)) {
    return Unauthenticated("Basic credentials are USER:PASSWORD in base 64");
  }
  std::string_view password = decoded;
  std::string_view user = TakeUntil(password, ':');
  uint64_t space = kDefaultNamespace;
  if (user.find('/') != std::string_view::npos) {
    space = ParseWhole<uint64_t>(TakeUntil(user, '/')).value_or(kPolicyNamespace);
  }
  return authenticator.CheckPassword(space, std::string(user), password);
}

StatusOr<Identity> Identify(Authenticator& authenticator, const Credentials& credentials) {
  if (!credentials.token.empty()) {
    return authenticator.CheckToken(credentials.token, Token::Use::kAccess);
  }
  std::string_view rest = credentials.authorization;
  const std::string_view scheme = TakeUntil(rest, ' ');
  if (EqualsIgnoringCase(scheme, "Basic")) return IdentifyBasic(authenticator, TrimBlanks(rest));
  if (EqualsIgnoringCase(scheme, "Bearer")) {
    return authenticator.CheckToken(TrimBlanks(rest), Token::Use::kAccess);
  }
  return Unauthenticated("this server needs a user's password (Basic) or token (Bearer)");
}

}  // namespace

Status NoAccessControl() {
  return {absl::StatusCode::kUnimplemented,
          "this server has no access control, and so no users or namespaces; it takes "
          "--access-key-file"};
}

std::shared_ptr<CommitWatch> Gate::WatchCommitsOf(const Backend& backend) {
  return std::make_shared<CommitWatch>(*backend.cluster.archive(), backend.budget);
}

std::shared_ptr<ask::SummaryCache> Gate::MakeSummaryCache() {
  return std::make_shared<ask::SummaryCache>();
}

StatusOr<Tokens> Gate::Login(const LoginRequest& request) {
  if (authenticator_ == nullptr) return NoAccessControl();
  HG_ASSIGN_OR_RETURN(
      const Identity identity,
      request.refresh_token.empty()
          ? authenticator_->CheckPassword(request.space, request.user, request.password)
          : authenticator_->CheckToken(request.refresh_token, Token::Use::kRefresh));
  // A password that is remembered may have changed through another coordinator.
  authenticator_->Refresh().IgnoreError();
  HG_ASSIGN_OR_RETURN(const auto accounts, authenticator_->KnownAccounts());
  HG_RETURN_IF_ERROR(accounts->Find(identity).status());
  return authenticator_->Issue(identity);
}

Visit::Visit(Gate& gate) : gate_(gate), entry_(gate.requests_), trace_(gate.monitor_) {}
Visit::~Visit() = default;

Status Visit::Enter(const Credentials& credentials, Role role) {
  const Backend& whole = gate_.backend_;
  credentials_ = credentials;
  const bool urgent = role != Role::kUser;  // Probes, and those who come to mend things.
  if (!gate_.controls_access()) {
    HG_RETURN_IF_ERROR(entry_.Admit(kDefaultNamespace, "", urgent));
    backend_.emplace(whole);
    return OkStatus();
  }
  HG_RETURN_IF_ERROR(OpenSession(credentials, role));
  HG_RETURN_IF_ERROR(entry_.Admit(session_->identity().space, session_->identity().user, urgent));
  coordinator_ = whole.coordinator.Through(*session_);
  backend_.emplace(Backend{*coordinator_, *session_, whole.budget, whole.query_timeout});
  return OkStatus();
}

Status Visit::OpenSession(const Credentials& credentials, Role role) {
  Authenticator& authenticator = *gate_.authenticator_;
  if (role == Role::kAnyone && credentials.token.empty() && credentials.authorization.empty()) {
    session_ = std::make_unique<Session>(authenticator);
    return OkStatus();
  }
  HG_ASSIGN_OR_RETURN(Identity identity, Identify(authenticator, credentials));
  // Without a sequencer no right can change, and an operator must still see what is wrong.
  if (role >= Role::kGuardian) authenticator.Refresh().IgnoreError();
  HG_ASSIGN_OR_RETURN(const auto accounts, authenticator.KnownAccounts());
  HG_ASSIGN_OR_RETURN(std::shared_ptr<const Account> account, accounts->Find(identity));
  if (role == Role::kGuardian && !account->guardian) {
    return PermissionDenied("only a guardian may do this");
  }
  if (role == Role::kOperator && !account->is_operator()) {
    return PermissionDenied("only a guardian of namespace 0 may do this");
  }
  session_ = std::make_unique<Session>(authenticator, std::move(identity), std::move(account));
  return OkStatus();
}

RequestContext& Visit::Start(Seconds timeout) {
  HG_CHECK(!context_.has_value());
  context_.emplace(backend().budget, DeadlineAfter(timeout),
                   session_ ? session_->identity().space : kDefaultNamespace);
  if (session_) session_->Attach(*context_);
  if (session_ || gate_.fan_out_ != 0) {
    anchoring_ = std::make_unique<Anchoring>(*context_, [this] {
      return TighterFanOut(gate_.fan_out_, session_ ? session_->account().fan_out : 0);
    });
  }
  entry_.Attach(*context_);
  trace_.Attach(*context_, session_ ? session_->identity().user : std::string_view());
  return *context_;
}

Status Visit::Subscribe(absl::FunctionRef<Status()> stream) {
  HG_RETURN_IF_ERROR(entry_.Subscribe());
  Status outcome = stream();
  HG_RETURN_IF_ERROR(gate_.requests_.CheckNotDraining());
  return outcome;
}

Status Visit::CheckSubscription() {
  HG_RETURN_IF_ERROR(context_->Check());
  return session_ ? Identify(*gate_.authenticator_, credentials_).status() : OkStatus();
}

void Visit::PresentTicket(std::string_view ticket) {
  if (session_) session_->Present(std::string(ticket));
}

std::string Visit::TicketFor(TransactionId transaction) const {
  return session_ ? session_->TicketFor(transaction) : "";
}

}  // namespace hopgraph

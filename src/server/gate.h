// The one way in. An endpoint has no cluster or coordinator but those of its Visit, and a visit has
// none before its caller is known, so a new endpoint cannot forget to ask.
#pragma once

#include <absl/functional/function_ref.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "monitor/request_monitor.h"
#include "server/backend.h"
#include "server/limits.h"
#include "server/patience.h"
#include "server/running_requests.h"

namespace hopgraph {

namespace ask {
class SummaryCache;
}
class Anchoring;
class Authenticator;
class CommitWatch;
class Session;
struct Tokens;

// Whom an endpoint serves under access control. Each admits those after it too.
enum class Role : uint8_t {
  kAnyone,    // Without credentials, the cluster then refuses everything but Ready.
  kUser,      // Whose rights decide the rest.
  kGuardian,  // Of the caller's own namespace.
  kOperator,  // A guardian of namespace 0.
};

// As they came. Either may be empty.
struct Credentials {
  std::string_view authorization;  // "Basic …" or "Bearer …".
  std::string_view token;          // In Dgraph's own header.
};

// Either a user with a password, or a refresh token.
struct LoginRequest {
  uint64_t space = kDefaultNamespace;
  std::string user;
  std::string_view password;
  std::string_view refresh_token;
};

// Thread-safe.
class Gate {
 public:
  // Without an `authenticator`, every caller may do everything. All must outlive the gate.
  explicit Gate(const Backend& backend, Authenticator* authenticator = nullptr,
                size_t most_requests = limits::kRunningRequests, Seconds slow_query = {},
                std::chrono::milliseconds client_timeout = limits::kSilence)
      : backend_(backend),
        authenticator_(authenticator),
        client_timeout_(client_timeout),
        requests_(most_requests),
        monitor_(slow_query) {}

  bool controls_access() const { return authenticator_ != nullptr; }
  MemoryBudget& budget() const { return backend_.budget; }
  Seconds query_timeout() const { return backend_.query_timeout; }
  std::chrono::milliseconds client_timeout() const { return client_timeout_; }
  RunningRequests& requests() { return requests_; }
  const RequestMonitor& monitor() const { return monitor_; }

  CommitWatch& commits() const { return *commits_; }
  ask::SummaryCache& summaries() const { return *summaries_; }
  // Anchors every request, under this budget. Comes before any.
  void Anchor(uint64_t fan_out) { fan_out_ = fan_out; }

  StatusOr<Tokens> Login(const LoginRequest& request);

 private:
  friend class Visit;

  static std::shared_ptr<CommitWatch> WatchCommitsOf(const Backend& backend);
  static std::shared_ptr<ask::SummaryCache> MakeSummaryCache();

  const Backend backend_;
  Authenticator* const authenticator_;
  const std::chrono::milliseconds client_timeout_;
  RunningRequests requests_;
  RequestMonitor monitor_;
  const std::shared_ptr<CommitWatch> commits_ = WatchCommitsOf(backend_);
  const std::shared_ptr<ask::SummaryCache> summaries_ = MakeSummaryCache();
  uint64_t fan_out_ = 0;
};

// One request, from the gate to its end.
class Visit {
 public:
  explicit Visit(Gate& gate);
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;
  ~Visit();

  // Fails with Unauthenticated, with PermissionDenied, or with Unavailable if there is no room.
  Status Enter(const Credentials& credentials, Role role);
  // These two come only after Enter has succeeded.
  const Backend& backend() const {
    HG_CHECK(backend_.has_value());
    return *backend_;
  }
  // Makes context(), in the caller's namespace.
  RequestContext& Start(Seconds timeout);
  RequestContext& context() { return *context_; }
  // With the client of a gRPC stream. An HTTP connection has its own.
  Patience& patience() { return patience_; }

  // After Start, runs `stream` as a subscription, which has no end of its own. It gives up its
  // room among the requests, and fails with Unavailable as soon as the server drains.
  Status Subscribe(absl::FunctionRef<Status()> stream);
  // Fails once the request has ended, or its credentials no longer hold. A subscription calls it
  // before each thing that it sends, and every second.
  Status CheckSubscription();
  // For the requests that a subscription makes. They live as long as those given to Enter.
  const Credentials& credentials() const { return credentials_; }
  Gate& gate() const { return gate_; }

  // What the list of running requests and the slow-query log show.
  void Describe(std::string_view text) {
    entry_.Describe(text);
    trace_.Describe(text);
  }
  void Describe(RequestKind kind, std::string_view text) {
    Classify(kind);
    Describe(text);
  }
  // What the metrics count it as.
  void Classify(RequestKind kind) { trace_.Classify(kind); }
  // Records how the request ended. Only the first call counts.
  void Finish(const Status& outcome) { trace_.Finish(outcome); }

  // Dgraph's `hash` of a transaction, as in Session. Without access control there is none.
  void PresentTicket(std::string_view ticket);
  std::string TicketFor(TransactionId transaction) const;
  // Null without access control.
  Session* session() const { return session_.get(); }

 private:
  Status OpenSession(const Credentials& credentials, Role role);

  Gate& gate_;
  std::optional<RequestContext> context_;
  std::unique_ptr<Session> session_;
  std::unique_ptr<Coordinator> coordinator_;  // Of the session.
  std::optional<Backend> backend_;
  Credentials credentials_;
  std::unique_ptr<Anchoring> anchoring_;
  Patience patience_{gate_.client_timeout()};
  RunningRequests::Entry entry_;
  RequestTrace trace_;
};

// Why what needs users is refused by a server that has none.
Status NoAccessControl();

}  // namespace hopgraph

#include "hopgraph/client.h"

#include <algorithm>
#include <exception>
#include <random>

#include "base/child_context.h"
#include "base/clock.h"
#include "client/answer.h"
#include "client/open_transaction.h"
#include "cluster/roles.h"
#include "dql/request_start.h"
#include "server/backend.h"
#include "server/dgraph_protocol.h"
#include "server/tls_context.h"
#include "term/iri.h"

namespace hopgraph::client {
namespace {

using Deadline = RequestContext::Clock::time_point;

// A timeout that is below zero has run out, as what is left of a caller's own may have.
Deadline DeadlineOf(Duration timeout, Duration fallback = {}) {
  if (timeout == Duration::zero()) timeout = fallback;
  return timeout < Duration::zero() ? RequestContext::Clock::now() + timeout
                                    : DeadlineAfter(timeout);
}

StatusOr<Remote> RemoteOf(const ConnectOptions& options) {
  Remote remote{.patience = std::min<Duration>(options.retry_time, std::chrono::years(1))};
  HG_ASSIGN_OR_RETURN(remote.addresses, ParseServers(options.servers));
  if (options.tls) {
    remote.tls = Tls{options.tls->certificate, options.tls->key, options.tls->authority};
    if (remote.tls->certificate.empty() != remote.tls->key.empty()) {
      return InvalidArgument("a certificate and its key go together");
    }
    HG_RETURN_IF_ERROR(
        WithContext(MakeTlsContext(*remote.tls).status(), "`tls` takes PEM text, not paths"));
  }
  if (options.user.empty() != options.password.empty() ||
      (!options.user.empty() && !options.token.empty())) {
    return InvalidArgument("give either a user with a password, or a token");
  }
  if (!std::ranges::all_of(options.token, [](char c) { return c > ' ' && c <= '~'; })) {
    return InvalidArgument("a token is one word of ASCII, without a line end");
  }
  if (!options.token.empty()) remote.authorization = "Bearer " + options.token;
  if (!options.user.empty())
    remote.authorization = BasicAuthorization(options.user, options.password);
  const Address* const exposed = FindExposedAddress(remote);
  if (exposed != nullptr && !remote.authorization.empty() && !options.insecure) {
    return InvalidArgument("the credentials would go to {} in the clear; set `tls` or `insecure`",
                           exposed->ToString());
  }
  return remote;
}

// Random, so that transactions which have collided do not meet again.
Duration PauseAfter(int attempt) {
  thread_local std::minstd_rand random(std::random_device{}());
  return Duration(random() % (1U << std::min(attempt, 8)));
}

}  // namespace

struct Executor::Site {
  Site(size_t memory, Duration default_timeout) : budget(memory), timeout(default_timeout) {}

  ChildContext ContextOf(const CallOptions& options) {
    return {budget, options.stop, DeadlineOf(options.timeout, timeout)};
  }

  MemoryBudget budget;
  const Duration timeout;
  Database database;
};

struct Executor::Request {
  Request(std::string_view given, const Parameters& parameters, const CallOptions& options,
          sparql::Allow allow, AnswerSink::OnBatch on_batch = nullptr)
      : text{given, TermsOf(parameters), options.base_iri, allow}, sink(std::move(on_batch)) {
    if (!options.base_iri.empty()) Check(WithContext(CheckIri(options.base_iri), "base_iri"));
  }

  TextRequest text;
  AnswerSink sink;
  const WriteText write = std::bind_front(&AnswerSink::Json, &sink);
};

struct Transaction::State {
  std::shared_ptr<Site> site;
  Deadline deadline;
  std::stop_token stop;
  std::unique_ptr<OpenTransaction> open;

  ChildContext ContextOf(Duration timeout) const {
    return {site->budget, stop, std::min(deadline, DeadlineOf(timeout, site->timeout))};
  }
};

Result Executor::Query(std::string_view text, const Parameters& parameters,
                       const CallOptions& options) {
  Request request(text, parameters, options, sparql::Allow::kQuery);
  Run(request, options);
  return request.sink.result();
}

void Executor::Stream(std::string_view text, const Parameters& parameters,
                      const std::function<void(const Row&)>& on_row, const CallOptions& options) {
  if (dql::StartsAsDql(text)) Check(InvalidArgument("only SPARQL gives a stream of rows"));
  std::exception_ptr thrown;  // It must not pass through the engine.
  Request request(text, parameters, options, sparql::Allow::kQuery, [&](const Result& batch) {
    try {
      for (size_t i = 0; i < batch.size() && !thrown; ++i) on_row(batch[i]);
    } catch (...) {
      thrown = std::current_exception();
    }
    return thrown ? Cancelled("the caller wants no more rows") : OkStatus();
  });
  try {
    Run(request, options);
  } catch (const Error&) {
    if (!thrown) throw;
  }
  if (thrown) std::rethrow_exception(thrown);
  request.sink.result().variables();  // Refuses an ASK.
}

Result Executor::Update(std::string_view text, const Parameters& parameters,
                        const CallOptions& options) {
  Request request(text, parameters, options, sparql::Allow::kUpdate);
  Run(request, options);
  return request.sink.result();
}

Transaction::Transaction(std::unique_ptr<State> state) : state_(std::move(state)) {}
Transaction::Transaction(Transaction&&) noexcept = default;
Transaction& Transaction::operator=(Transaction&&) noexcept = default;
Transaction::~Transaction() = default;

void Transaction::Run(Request& request, const CallOptions& options) {
  ChildContext context = state_->ContextOf(options.timeout);
  const std::stop_callback on_stop(options.stop, [&context] { context.Cancel(); });
  Checked(state_->open->Run(context, std::move(request.text), request.sink, request.write));
}

uint64_t Transaction::Commit() {
  ChildContext context = state_->ContextOf({});
  return Checked(state_->open->Commit(context));
}

void Transaction::Abort() {
  state_->open->Abort();
  if (!state_->open->aborted())
    Check(FailedPrecondition("the transaction has been told to commit"));
}

Client Client::Connect(const ConnectOptions& options) {
  auto site = std::make_shared<Site>(0, options.timeout);
  site->database = RemoteDatabase(Checked(RemoteOf(options)));
  return Client(std::move(site));
}

Client Client::Open(const std::filesystem::path& folder, const OpenOptions& options) {
  if (folder.empty()) Check(InvalidArgument("the folder's name is empty"));
  if (options.memory < (1 << 20))
    Check(InvalidArgument("`memory` is in bytes, and at least 1 MiB"));
  auto site = std::make_shared<Site>(options.memory, options.timeout);
  site->database = LocalDatabase(Checked(OpenLocalCluster(folder, site->budget)));
  return Client(std::move(site));
}

void Client::Run(Request& request, const CallOptions& options) {
  ChildContext context = site_->ContextOf(options);
  Checked(RunText(context, site_->database, std::move(request.text), request.sink, request.write));
}

uint64_t Client::Load(const std::filesystem::path& file, const CallOptions& options) {
  ChildContext context = site_->ContextOf(options);
  return Checked(LoadRdfFile(context, site_->database, file, options.base_iri));
}

void Client::Alter(std::string_view change, const CallOptions& options) {
  ChildContext context = site_->ContextOf(options);
  Check(site_->database.dql->Alter(context, Checked(ParseAlteration(std::string(change)))));
}

Transaction Client::Begin(const TransactionOptions& options) {
  return BeginUntil(DeadlineOf(options.timeout), options);
}

Transaction Client::BeginUntil(Deadline deadline, const TransactionOptions& options) {
  auto state =
      std::make_unique<Transaction::State>(Transaction::State{site_, deadline, options.stop});
  ChildContext context = state->ContextOf({});
  Check(context.Check());
  state->open = Checked(OpenTransaction::Begin(context, site_->database, options.read_only));
  return Transaction(std::move(state));
}

uint64_t Client::Transact(const std::function<void(Transaction&)>& body,
                          const TransactionOptions& options) {
  const Deadline deadline = DeadlineOf(options.timeout);
  for (int attempt = 1;; ++attempt) {
    Transaction transaction = BeginUntil(deadline, options);
    try {
      body(transaction);
      return transaction.Commit();
    } catch (const Error& error) {
      // The code alone will not do, since `body` may have let another transaction's error through.
      const bool lost = error.code() == Code::kAborted && transaction.state_->open->lost();
      if (!lost || attempt >= options.attempts) throw;
    }
    Pause(options.stop, PauseAfter(attempt));
  }
}

}  // namespace hopgraph::client

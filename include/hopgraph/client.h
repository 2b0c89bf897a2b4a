// hopgraph from C++, on a server or in this process. docs/cpp.md is the manual.
// Texts are in SPARQL or DQL, which are told apart by how they begin. Failures throw an Error.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "hopgraph/error.h"
#include "hopgraph/result.h"
#include "hopgraph/value.h"

namespace hopgraph::client {

using Duration = std::chrono::milliseconds;

// As PEM text.
struct TlsOptions {
  std::string authority = {};  // Empty trusts the system's authorities.
  // For a server that asks its clients for one.
  std::string certificate = {};
  std::string key = {};
};

struct ConnectOptions {
  // gRPC's HOST:PORT of one server, or of one cluster's coordinators in the order of preference.
  std::vector<std::string> servers = {};
  std::optional<TlsOptions> tls = {};
  // Either a user, as [NAMESPACE/]NAME, with a password, or an access token.
  std::string user = {};
  std::string password = {};
  std::string token = {};
  bool insecure = false;  // Lets those go beyond loopback without TLS.
  Duration timeout = {};  // Of a call that has none of its own. Zero leaves it to the server.
  // How long a call that is safe to repeat goes on trying, once every server has failed it.
  Duration retry_time = std::chrono::seconds(10);
};

struct OpenOptions {
  size_t memory = size_t{1} << 30;  // For caches, queries and loads, but not for Results.
  Duration timeout = {};            // Of a call that has none of its own. Zero means none.
};

struct CallOptions {
  Duration timeout = {};  // With all retries. Zero means the client's.
  std::stop_token stop = {};
  std::string base_iri = {};
};

struct TransactionOptions {
  bool read_only = false;
  // For the whole transaction, and for all the attempts of Transact together.
  Duration timeout = {};
  std::stop_token stop = {};
  int attempts = 50;  // Of Transact.
};

// What can be asked alike of a Client and within a Transaction.
class Executor {
 public:
  // Refuses a text that would write.
  Result Query(std::string_view text, const Parameters& parameters = {},
               const CallOptions& options = {});
  // For a SPARQL result of any size. `on_row` is called for one row at a time, but not always on
  // this thread. What it throws ends the query, and is thrown here.
  void Stream(std::string_view text, const Parameters& parameters,
              const std::function<void(const Row&)>& on_row, const CallOptions& options = {});
  // A SPARQL update, or a DQL mutation or upsert block, whose JSON has the new uids.
  Result Update(std::string_view text, const Parameters& parameters = {},
                const CallOptions& options = {});

 protected:
  struct Request;
  struct Site;

  ~Executor() = default;

 private:
  virtual void Run(Request& request, const CallOptions& options) = 0;
};

// Reads one snapshot and its own writes, which take effect together on Commit. Destroying it before
// that discards them. For one thread at a time.
class Transaction final : public Executor {
 public:
  Transaction(Transaction&&) noexcept;
  Transaction& operator=(Transaction&&) noexcept;
  ~Transaction();

  // Returns the commit's position. Throws kAborted if another commit wrote the same data since this
  // began. After kUnknownOutcome, calling it again is safe, and gives the first call's outcome.
  uint64_t Commit();
  void Abort();

 private:
  friend class Client;
  struct State;

  explicit Transaction(std::unique_ptr<State> state);
  void Run(Request& request, const CallOptions& options) override;

  std::unique_ptr<State> state_;
};

// Thread-safe. Copies share the connections or the open folder, which closes with the last of them
// and of their transactions. Each request is a transaction of its own.
class Client final : public Executor {
 public:
  // Connects on first use.
  static Client Connect(const ConnectOptions& options);
  // Runs the database in this process. Creates the folder if need be, and holds it alone.
  static Client Open(const std::filesystem::path& folder, const OpenOptions& options = {});

  // Loads a file of RDF as one commit, and returns the number of its statements. Its name gives the
  // format and any compression.
  uint64_t Load(const std::filesystem::path& file, const CallOptions& options = {});
  // Takes a DQL schema, or a drop in JSON as Dgraph's /alter does. Waits for the indexes.
  void Alter(std::string_view change, const CallOptions& options = {});

  Transaction Begin(const TransactionOptions& options = {});
  // Runs `body` in a transaction, commits it and returns the position. Starts again only when it is
  // certain that nothing was committed, so `body` may run many times but takes effect at most once.
  uint64_t Transact(const std::function<void(Transaction&)>& body,
                    const TransactionOptions& options = {});

 private:
  explicit Client(std::shared_ptr<Site> site) : site_(std::move(site)) {}
  void Run(Request& request, const CallOptions& options) override;
  Transaction BeginUntil(std::chrono::steady_clock::time_point deadline,
                         const TransactionOptions& options);

  std::shared_ptr<Site> site_;
};

}  // namespace hopgraph::client

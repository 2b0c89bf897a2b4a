#pragma once

#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "server/console_files.h"
#include "server/gate.h"
#include "server/http.h"
#include "server/parameters.h"
#include "server/reply.h"

namespace hopgraph {

// Fails if a Content-Type names a character set other than UTF-8.
Status RequireUtf8(std::string_view content_type);

// Fails, and lists `methods` in `head`, unless the request has one of them.
Status AllowMethods(const HttpRequest& request, std::initializer_list<std::string_view> methods,
                    HttpHead& head);

// One HTTP request as an endpoint sees it.
class HttpCall {
 public:
  // `scheme` must be a constant.
  HttpCall(HttpExchange& exchange, Gate& gate, std::string_view scheme)
      : exchange_(exchange),
        gate_(gate),
        scheme_(scheme),
        visit_(gate),
        body_memory_(gate.budget()),
        reply_(exchange) {}

  Gate& gate() const { return gate_; }
  Visit& visit() { return visit_; }
  // What the caller's rights allow.
  const Backend& backend() const { return visit_.backend(); }
  const HttpRequest& request() const { return exchange_.request(); }
  Credentials credentials() const {
    return {request().Field("Authorization"), request().Field("X-Dgraph-AccessToken")};
  }
  Parameters& parameters() { return parameters_; }
  Reply& reply() { return reply_; }
  // The address that the client used, without parameters. The Host field must have been checked.
  std::string Url() const;

  Status AllowMethods(std::initializer_list<std::string_view> methods) {
    return hopgraph::AllowMethods(request(), methods, reply_.head());
  }
  // The body's media type, without parameters.
  std::string_view BodyType() const;
  // Fails if the body's type names a character set other than UTF-8.
  Status RequireUtf8() const { return hopgraph::RequireUtf8(request().Field("Content-Type")); }
  // The body, decompressed.
  StatusOr<ByteSource*> OpenBody();
  // The same as a whole, within `most_bytes` and the memory budget.
  StatusOr<std::string> ReadBody(size_t most_bytes = limits::kRequestBytes);

  // As HttpExchange::Keep.
  Status KeepConnection() {
    return exchange_.Keep() ? OkStatus() : Unavailable("the server has too many connections");
  }
  // Makes context(), which is cancelled if the client leaves. The `timeout` parameter overrides
  // `default_timeout`.
  Status Start(Seconds default_timeout);
  RequestContext& context() { return visit_.context(); }

 private:
  HttpExchange& exchange_;
  Gate& gate_;
  const std::string_view scheme_;
  Visit visit_;
  Parameters parameters_;
  std::unique_ptr<ByteSource> inflated_body_;
  Reservation body_memory_;
  std::optional<std::stop_callback<std::function<void()>>> on_abandoned_;
  std::optional<std::stop_callback<std::function<void()>>> on_killed_;
  Reply reply_;
};

// What the parameter `explain` asks for.
StatusOr<Explain> ExplainIn(const Parameters& parameters);

// The IRIs of a server's predicates.
StatusOr<Column> NameTablets(RequestContext& context, Names& names, const ServerStatus& server);

// Makes a reply report errors as Dgraph does.
void UseDgraphErrors(Reply& reply);

// The endpoints. Each fills the reply and leaves finishing it to its caller.
Status ServeSparql(HttpCall& call);
Status ServeSubscription(HttpCall& call);
Status ServeGraphStore(HttpCall& call);
Status ServeClusterStatus(HttpCall& call);
Status ServeClusterPieces(HttpCall& call);
Status ServeConsoleFile(HttpCall& call, const ConsoleFile& file);
Status ServeLogin(HttpCall& call);
Status ServeHealth(HttpCall& call);
Status ServeDgraphState(HttpCall& call);
Status ServeDqlQuery(HttpCall& call);
Status ServeDqlMutation(HttpCall& call);
Status ServeDqlCommit(HttpCall& call);
Status ServeDqlAlter(HttpCall& call);

}  // namespace hopgraph

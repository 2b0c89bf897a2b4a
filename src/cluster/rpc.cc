#include "cluster/rpc.h"

#include <algorithm>

#include "channel/dial.h"
#include "cluster/line.h"

namespace hopgraph {

using namespace std::chrono_literals;

NodeConnection::NodeConnection(const std::string& address) : link_(address) {}

NodeConnection::~NodeConnection() = default;

Status NodeConnection::Await(const RequestContext& context, std::chrono::milliseconds patience) {
  constexpr auto kStep = 100ms;
  if (connected()) return OkStatus();
  DropIdleLines();
  for (; patience > 0ms; patience -= kStep) {
    if (AwaitConnection(*channel(), kStep)) return OkStatus();
    HG_RETURN_IF_ERROR(context.Check());
  }
  return Unavailable("cannot connect");
}

void NodeConnection::Shun() { shunned_until_ = RequestContext::Clock::now() + 1s; }

std::unique_ptr<Line> NodeConnection::TakeLine(const Line* beside) {
  if (!connected()) DropIdleLines();
  if (const std::lock_guard lock(mutex_); beside == nullptr && !idle_lines_.empty()) {
    std::unique_ptr<Line> line = std::move(idle_lines_.back());
    idle_lines_.pop_back();
    return line;
  }
  return std::make_unique<Line>(channel(), beside);
}

void NodeConnection::ReturnLine(std::unique_ptr<Line> line) {
  constexpr size_t kMostIdleLines = 64;
  if (line->lost()) return DropIdleLines();
  const std::lock_guard lock(mutex_);
  if (line->reusable() && idle_lines_.size() < kMostIdleLines) {
    idle_lines_.push_back(std::move(line));
  }
}

void NodeConnection::DropIdleLines() {
  const std::lock_guard lock(mutex_);
  idle_lines_.clear();
}

Status Callee::Blame(const Status& status) const {
  if (!absl::IsUnavailable(status) && !absl::IsDataLoss(status)) return status;
  if (id == 0) return WithContext(status, fmt::format("the sequencer at {}", address));
  return WithContext(status, fmt::format("storage node {} at {}{}", id, address,
                                         absl::IsUnavailable(status) ? " is unavailable" : ""));
}

void SetPiece(TabletId tablet, SubjectRange subjects, internode::Piece& piece) {
  piece.set_space(tablet.space);
  piece.set_predicate(tablet.predicate);
  piece.set_first(subjects.first);
  piece.set_last(subjects.last);
}

Callee Connections::To(const Catalog& catalog, ServerId server) {
  ServerRecord record = catalog.Server(server);
  NodeConnection& connection = To(record.address);
  return {server, record.token, std::move(record.address), &connection};
}

std::vector<Callee> Connections::To(const Catalog& catalog, const ServerList& servers) {
  std::vector<Callee> callees;
  std::vector<Callee> shunned;
  const size_t turn = turn_++;
  for (size_t i = 0; i < servers.size(); ++i) {
    Callee callee = To(catalog, servers[(turn + i) % servers.size()]);
    (callee.connection->shunned() ? shunned : callees).push_back(std::move(callee));
  }
  std::ranges::move(shunned, std::back_inserter(callees));
  return callees;
}

NodeConnection& Connections::To(const std::string& address) {
  const std::lock_guard lock(mutex_);
  return connections_.try_emplace(address, address).first->second;
}

void AddressTo(const Callee& callee, RequestContext::Clock::time_point deadline,
               internode::Request& request) {
  request.mutable_header()->set_server_token(callee.token);
  if (deadline == RequestContext::Clock::time_point::max()) return;
  const auto left =
      std::chrono::ceil<std::chrono::microseconds>(deadline - RequestContext::Clock::now());
  request.set_microseconds_left(std::max(left, 0us).count());
}

void SetOutcome(const Status& status, internode::Outcome& outcome) {
  outcome.set_code(static_cast<uint32_t>(status.code()));
  outcome.set_message(std::string(Message(status)));
}

Status ReadOutcome(RequestContext& context, const internode::Outcome& outcome) {
  context.CountCalls(outcome.calls());
  return {static_cast<absl::StatusCode>(outcome.code()), outcome.message()};
}

Status BrokenCall(const RequestContext& context, std::string_view cause) {
  HG_RETURN_IF_ERROR(context.Check());
  return Unavailable("{}", cause);
}

}  // namespace hopgraph

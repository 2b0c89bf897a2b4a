#include "cluster/rpc.h"

#include <grpcpp/channel.h>

#include <algorithm>
#include <charconv>

#include "log/dial.h"

namespace hopgraph {

using namespace std::chrono_literals;

Connection::Connection(const std::string& address)
    : channel(Dial(address)), stub(internode::Storage::NewStub(channel)) {}

Status Connection::Await(const RequestContext& context, std::chrono::milliseconds patience) const {
  constexpr auto kStep = 100ms;
  for (; patience > 0ms; patience -= kStep) {
    if (AwaitConnection(*channel, kStep)) return OkStatus();
    HG_RETURN_IF_ERROR(context.Check());
  }
  return Unavailable("cannot connect");
}

void Connection::Shun() const { shunned_until = RequestContext::Clock::now() + 1s; }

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
  const Connection& connection = To(record.address);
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

const Connection& Connections::To(const std::string& address) {
  const std::lock_guard lock(mutex_);
  return connections_.try_emplace(address, address).first->second;
}

OutgoingCall::OutgoingCall(RequestContext& request, Clock::time_point limit)
    : request_(request),
      limited_(limit < request.deadline()),
      on_cancel_(request.stop_token(), Cancel{&context_}) {
  const Clock::time_point deadline = std::min(limit, request.deadline());
  if (deadline != Clock::time_point::max()) {
    context_.set_deadline(std::chrono::system_clock::now() + (deadline - Clock::now()));
  }
}

Status OutgoingCall::Finish(const grpc::Status& status) {
  const auto& trailers = context_.GetServerTrailingMetadata();
  const auto trailer = trailers.find(kCallsTrailer);
  answered_ = status.ok() || trailer != trailers.end();
  if (trailer != trailers.end()) {
    uint64_t calls = 0;
    std::from_chars(trailer->second.begin(), trailer->second.end(), calls);
    request_.CountCalls(calls);
  }
  if (answered_)
    return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
  HG_RETURN_IF_ERROR(request_.Check());
  if (status.error_code() == grpc::DEADLINE_EXCEEDED && !limited_) {
    return DeadlineExceeded("the request ran past its deadline");
  }
  return Unavailable("{}", status.error_message());
}

}  // namespace hopgraph

#include "server/live_stream.h"

#include "base/clock.h"
#include "coordinator/commit_watch.h"
#include "server/outage.h"

namespace hopgraph {
namespace {

constexpr std::chrono::seconds kLiveCheckInterval{1};
constexpr std::chrono::seconds kKeepAliveInterval{15};

class LiveStream {
 public:
  LiveStream(Visit& visit, const LiveQuery& query, const LiveClient& client)
      : visit_(visit),
        context_(visit.context()),
        query_(query),
        client_(client),
        watcher_(visit.gate().commits(), context_.space()),
        watch_memory_(context_.budget()) {}

  Status Run() {
    while (true) {
      const bool stale = watcher_.AwaitStale(context_.stop_token(), kLiveCheckInterval);
      HG_RETURN_IF_ERROR(visit_.CheckSubscription());
      if (stale) HG_RETURN_IF_ERROR(Refresh());
      if (Clock::now() - heard_ < kKeepAliveInterval) continue;
      HG_RETURN_IF_ERROR(client_.keep_alive());
      heard_ = Clock::now();
    }
  }

 private:
  using Clock = RequestContext::Clock;

  // Each run is a request of its own, with the caller's rights and the server's limits of that
  // moment.
  StatusOr<LiveAnswer> RunOnce(Reservation& memory) {
    Visit run(visit_.gate());
    HG_RETURN_IF_ERROR(run.Enter(visit_.credentials(), Role::kUser));
    run.Describe(query_.is_dql ? RequestKind::kDqlQuery : RequestKind::kSparqlQuery, query_.text);
    RequestContext& context = run.Start(run.backend().query_timeout);
    const std::stop_callback on_cancel(context_.stop_token(), [&context] { context.Cancel(); });
    StatusOr<LiveAnswer> answer = RunLiveQuery(context, run.backend().cluster, query_, memory);
    run.Finish(answer.status());
    return answer;
  }

  Status Refresh() {
    const Clock::time_point start = Clock::now();
    Reservation memory(context_.budget());
    StatusOr<LiveAnswer> run = RunOnce(memory);
    if (digest_ && absl::IsUnavailable(run.status()) && outage_.Outlast(context_))
      return OkStatus();
    HG_ASSIGN_OR_RETURN(LiveAnswer answer, std::move(run));
    outage_.End();
    const auto took = std::chrono::ceil<std::chrono::milliseconds>(Clock::now() - start);
    const uint64_t position = PublicTimestamp(answer.reads.timestamp());
    HG_RETURN_IF_ERROR(watch_memory_.Resize(query_.text.size() + answer.reads.bytes()));
    watcher_.Watch(std::move(answer.reads));
    if (std::exchange(digest_, answer.digest) != answer.digest) {
      HG_RETURN_IF_ERROR(visit_.CheckSubscription());
      HG_RETURN_IF_ERROR(client_.send(position, answer.document));
      heard_ = Clock::now();
    }
    // So that writers and other queries get their share, however fast the commits come.
    Pause(context_.stop_token(), std::min<std::chrono::milliseconds>(took, kLiveCheckInterval));
    return OkStatus();
  }

  Visit& visit_;
  RequestContext& context_;
  const LiveQuery& query_;
  const LiveClient& client_;
  CommitWatch::Watcher watcher_;
  Reservation watch_memory_;
  Outage outage_;
  std::optional<uint64_t> digest_;  // Of the last result that was sent.
  Clock::time_point heard_ = Clock::now();
};

}  // namespace

Status StreamLiveQuery(Visit& visit, const LiveQuery& query, const LiveClient& client) {
  visit.Describe("Subscribe " + query.text);
  return visit.Subscribe([&] { return LiveStream(visit, query, client).Run(); });
}

}  // namespace hopgraph

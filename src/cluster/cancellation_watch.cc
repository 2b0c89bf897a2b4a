#include "cluster/cancellation_watch.h"

#include "base/clock.h"

namespace hopgraph {

CancellationWatch::Scope::Scope(CancellationWatch& watch, RequestContext& request,
                                std::function<bool()> caller_left)
    : watch_(watch) {
  const std::lock_guard lock(watch_.mutex_);
  position_ = watch_.watched_.insert(watch_.watched_.end(), {&request, std::move(caller_left)});
}

CancellationWatch::Scope::~Scope() {
  const std::lock_guard lock(watch_.mutex_);
  watch_.watched_.erase(position_);
}

CancellationWatch::CancellationWatch()
    : thread_([this](const std::stop_token& stop) {
        while (Pause(stop, std::chrono::milliseconds(10))) {
          const std::lock_guard lock(mutex_);
          for (const Watched& watched : watched_) {
            if (watched.caller_left()) watched.request->Cancel();
          }
        }
      }) {}

}  // namespace hopgraph

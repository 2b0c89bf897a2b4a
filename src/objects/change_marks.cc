#include "objects/change_marks.h"

#include "objects/counters.h"

namespace hopgraph::objects {
namespace {

// A node that is slow to give the log holds reads up for so long, and then not again for a while.
constexpr std::chrono::milliseconds kLogPatience{250};
constexpr std::chrono::seconds kRestAfterFailure{1};
// Past this many commits, starting afresh is quicker than reading them.
constexpr Timestamp kMostCommitsBehind = 20'000;

template <class T>
void RaiseTo(std::atomic<T>& value, T least) {
  T seen = value;
  while (seen < least && !value.compare_exchange_weak(seen, least)) {
  }
}

}  // namespace

bool ChangeMarks::CatchUp(RequestContext& context, Cluster& cluster, Timestamp at,
                          Clock::time_point asked) {
  if (followed_ < at && !Follow(context, cluster, at)) {
    ++cache_counters.bypasses;
    return false;
  }
  RaiseTo(newest_snapshot_, at);
  RaiseTo(newest_asked_, asked);
  return true;
}

std::optional<Timestamp> ChangeMarks::SnapshotSince(Clock::time_point since) const {
  if (newest_asked_.load() < since) return std::nullopt;
  return newest_snapshot_.load();
}

bool ChangeMarks::Follow(RequestContext& context, Cluster& cluster, Timestamp at) {
  const std::lock_guard lock(following_);
  if (followed_ >= at) return true;
  if (failed_ && Clock::now() < *failed_ + kRestAfterFailure) return false;
  if (cursor_ && at - followed_ <= kMostCommitsBehind) {
    // Others wait for this too, so it does not end with the request.
    RequestContext own(context.budget(), Clock::now() + kLogPatience, space_);
    const Status read = ReadLog(own, cluster, at);
    context.CountCalls(own.total_calls());
    if (read.ok()) {
      failed_.reset();
      return true;
    }
    // One failure keeps the entries. After two, the next commit may be too large to ever get.
    if (!absl::IsOutOfRange(read) && !std::exchange(failed_, Clock::now())) return false;
  }
  Flush(at);
  cursor_ = ChangeCursor{.after = at};
  followed_ = at;
  return true;
}

Status ChangeMarks::ReadLog(RequestContext& context, Cluster& cluster, Timestamp at) {
  while (cursor_->after < at) {
    HG_RETURN_IF_ERROR(context.Check());
    HG_ASSIGN_OR_RETURN(const std::vector<LoggedCommit> commits,
                        cluster.ReadCommits(context, *cursor_));
    for (const LoggedCommit& commit : commits) Mark(commit);
    cache_counters.commits += commits.size();
    followed_ = cursor_->after;
  }
  return OkStatus();
}

void ChangeMarks::Mark(const LoggedCommit& commit) {
  const Timestamp at = commit.timestamp;
  if (commit.is_load || commit.alters_schema || commit.writes.clear_default_graph) return Flush(at);
  for (const auto& [predicate, tablet] : commit.writes.tablets) {
    if (tablet.clear_default_graph) return Flush(at);
    for (const NodeId subject : tablet.cleared.subjects.payloads()) {
      RaiseTo(SlotOf(predicate, subject), at);
      RaiseTo(SlotOf(0, subject), at);
    }
    for (const Statements* statements : {&tablet.erased, &tablet.inserted}) {
      for (size_t row = 0, end = statements->DefaultGraphSize(); row < end; ++row) {
        const bool is_edge = statements->objects.kind(row) == Kind::kNode;
        RaiseTo(SlotOf(is_edge ? predicate : 0, statements->subjects[row].payload), at);
      }
    }
  }
}

void ChangeMarks::Flush(Timestamp at) {
  flushed_ = at;
  ++cache_counters.flushes;
}

}  // namespace hopgraph::objects

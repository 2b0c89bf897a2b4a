#include "cli/follow.h"

#include <filesystem>
#include <thread>

#include "cli/database.h"
#include "cli/feed_source.h"
#include "cli/terminal.h"
#include "client/remote_feeds.h"
#include "server/backend.h"

namespace hopgraph {
namespace {

constexpr size_t kMostBatchRecords = 4096;
constexpr std::chrono::milliseconds kFilePollInterval{10};
constexpr Seconds kBatchTimeout{60};

bool MayPass(const Status& error) {
  return absl::IsUnavailable(error) || absl::IsUnknown(error) || absl::IsAborted(error) ||
         absl::IsDeadlineExceeded(error) || absl::IsCancelled(error) ||
         absl::IsResourceExhausted(error);
}

class Feeder {
 public:
  Feeder(std::string name, FeedSource::Options options, FeedCall advance, MemoryBudget& budget)
      : name_(std::move(name)),
        options_(std::move(options)),
        advance_(std::move(advance)),
        budget_(budget) {}

  Status Run() {
    HG_ASSIGN_OR_RETURN(stored_, Call({name_}));
    HG_RETURN_IF_ERROR(Start());
    while (true) {
      HG_ASSIGN_OR_RETURN(GrowingDocument::Piece piece, source_->Peek(most_records_));
      if (piece.records > 0 || !piece.faults.empty()) {
        HG_RETURN_IF_ERROR(Commit(std::move(piece)));
      } else if (!source_->ended()) {
        HG_RETURN_IF_ERROR(Await());
      } else if (successor_) {
        source_ = std::move(successor_);
        PrintNote(fmt::format("the file was rotated; following {} from line 1", source_->path()));
      } else {
        PrintNote(fmt::format("{} has ended; statements loaded: {}", source_->path(), statements_));
        return OkStatus();
      }
    }
  }

 private:
  StatusOr<std::string> Call(const FeedBatch& batch) {
    RequestContext context(budget_, DeadlineAfter(kBatchTimeout));
    return advance_(context, batch);
  }

  // Sending a batch again is harmless, even after an unknown outcome.
  StatusOr<std::string> Persist(const FeedBatch& batch) {
    constexpr std::chrono::milliseconds kLongestPause{1000};
    std::string noted;
    for (std::chrono::milliseconds pause{10};; pause = std::min(2 * pause, kLongestPause)) {
      StatusOr<std::string> position = Call(batch);
      if (!MayPass(position.status())) return position;
      const std::string note = fmt::format("trying again: {}", Message(position.status()));
      if (std::exchange(noted, note) != note) PrintNote(note);
      std::this_thread::sleep_for(pause);
    }
  }

  // Moves to the stored position, or returns false if it is not of this input.
  StatusOr<bool> Resume() {
    if (stored_.empty()) return false;
    HG_ASSIGN_OR_RETURN(const SourcePosition position, SourcePosition::Parse(stored_));
    if (source_->is_stream()) return source_->Resume(position);
    HG_ASSIGN_OR_RETURN(auto found, FeedSource::Find(options_, position));
    if (!found) return false;
    source_ = std::move(found);
    successor_ = nullptr;
    return true;
  }

  Status Start() {
    HG_ASSIGN_OR_RETURN(source_, FeedSource::Open(options_, options_.path));
    HG_ASSIGN_OR_RETURN(const bool resumed, Resume());
    if (!resumed && !stored_.empty() && !source_->is_stream()) {
      PrintNote(fmt::format(
          "warning: {} was truncated or replaced, and no rotated file has its old lines; any that "
          "had not been loaded are gone",
          options_.path));
    }
    PrintNote(fmt::format("following {} from line {}", source_->path(), source_->line()));
    return OkStatus();
  }

  Status Await() {
    using Growth = FeedSource::Growth;
    if (source_->awaits_quote() &&
        std::exchange(quote_noted_, source_->line()) != source_->line()) {
      PrintNote(fmt::format("{}:{}: waiting for the end of a quoted cell", source_->path(),
                            source_->line()));
    }
    // First, so that the read sees all that came before the writer went on.
    HG_ASSIGN_OR_RETURN(successor_, source_->Successor());
    HG_ASSIGN_OR_RETURN(const Growth growth, source_->Read());
    if (growth == Growth::kRewritten) return Start();
    if (growth == Growth::kGrown || source_->is_stream()) return OkStatus();
    if (!successor_) {
      std::this_thread::sleep_for(kFilePollInterval);
      return OkStatus();
    }
    // An editor saves a file by replacing it with one that has the same lines.
    HG_ASSIGN_OR_RETURN(auto copy, FeedSource::Open(options_, successor_->path()));
    const StatusOr<SourcePosition> position = SourcePosition::Parse(stored_);
    if (position.ok() && copy->Resume(*position).value_or(false)) {
      source_ = std::move(copy);
    } else {
      source_->End();
    }
    return OkStatus();
  }

  Status Commit(GrowingDocument::Piece piece) {
    const bool stops = !piece.faults.empty() && !options_.skips_bad_lines;
    if (stops && piece.statements.empty()) return piece.faults[0];
    SourcePosition after = source_->After(piece);
    FeedBatch batch{name_, stored_, after.Print(), std::move(piece.statements)};
    StatusOr<std::string> position = Persist(batch);
    // Only the server knows the schema, and halving the batch finds the line that breaks it.
    if (absl::IsInvalidArgument(position.status())) {
      most_records_ = std::max<size_t>(piece.records / 2, 1);
      if (piece.records > 1) return OkStatus();
      Status fault =
          WithContext(position.status(), fmt::format("{}:{}", source_->path(), source_->line()));
      if (!options_.skips_bad_lines) return fault;
      piece.faults.push_back(fault);
      batch.statements.clear();
      position = Persist(batch);
    }
    HG_ASSIGN_OR_RETURN(stored_, std::move(position));
    if (stored_ != batch.to) return CatchUp();
    source_->MoveTo(std::move(after));
    most_records_ = std::min(2 * most_records_, kMostBatchRecords);
    for (const Quads& quads : batch.statements) statements_ += quads.size();
    if (stops) return piece.faults[0];
    for (const Status& fault : piece.faults) PrintNote(fmt::format("skipped {}", Message(fault)));
    return OkStatus();
  }

  // Another process has moved the feed: one that runs beside this, or the last batch of one that
  // has crashed.
  Status CatchUp() {
    HG_ASSIGN_OR_RETURN(const bool resumed, Resume());
    if (resumed) return OkStatus();
    return FailedPrecondition(
        "the position of the feed '{}' was removed, or moved for other input; give each input its "
        "own --feed",
        name_);
  }

  const std::string name_;
  const FeedSource::Options options_;
  const FeedCall advance_;
  MemoryBudget& budget_;
  std::string stored_;  // The feed's position, as last heard of.
  std::unique_ptr<FeedSource> source_;
  std::unique_ptr<FeedSource> successor_;
  size_t most_records_ = kMostBatchRecords;
  uint64_t statements_ = 0;
  uint64_t quote_noted_ = 0;  // The line.
};

std::string FeedNameOf(const LoadCommand& command) {
  const std::string& path = command.files[0];
  if (!command.feed.empty()) return command.feed;
  std::error_code ignored;
  return path == "-" ? "stdin"
                     : std::filesystem::absolute(path, ignored).lexically_normal().string();
}

}  // namespace

Status FollowFeed(const LoadCommand& command, const ReadOptions& reading) {
  MemoryBudget budget(command.database.memory);
  HG_ASSIGN_OR_RETURN(const Database database, OpenDatabase(command.database, budget));
  FeedCall advance = [&database](RequestContext& context, const FeedBatch& batch) {
    return AdvanceFeed(context, *database.cluster, *database.coordinator, batch);
  };
  if (database.remote) advance = MakeRemoteFeedCall(*database.remote);
  return Feeder(FeedNameOf(command), {command.files[0], reading, command.skip_bad_lines}, advance,
                budget)
      .Run();
}

}  // namespace hopgraph

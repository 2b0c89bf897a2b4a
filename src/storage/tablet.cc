#include "storage/tablet.h"

#include <algorithm>
#include <utility>

namespace hopgraph::storage {
namespace {

// Statistics are made again once this fraction of a family has changed.
constexpr uint64_t kDriftShare = 16;

}  // namespace

Tablet::State& Tablet::StateOf(Family family) {
  std::unique_ptr<State>& state = states_[static_cast<size_t>(family)];
  if (!state) state = std::make_unique<State>();
  return *state;
}

void Tablet::MarkListed(Family family) {
  const std::lock_guard lock(mutex_);
  StateOf(family).current.listed = true;
  StateOf(family).empty_since = kNever;
}

void Tablet::NoteIngested(Family family, Timestamp at) {
  const std::lock_guard lock(mutex_);
  State& state = StateOf(family);
  state.current.directory = nullptr;
  state.current.listed = true;
  state.folded = state.ingested = at;
  state.empty_since = kNever;
  statistics_ = nullptr;
}

Status Tablet::Open(Family family) {
  used_ = true;
  Version& current = StateOf(family).current;
  if (current.directory) return OkStatus();
  if (!current.listed) {
    current.directory = std::make_shared<Directory>(resources_, IdOf(family), StoredBlocks());
    return OkStatus();
  }
  HG_ASSIGN_OR_RETURN(current.directory, Directory::Load(resources_, IdOf(family)));
  for (const auto& block : current.directory->blocks()) {
    current.next_block = std::max(current.next_block, block->number + 1);
  }
  return OkStatus();
}

StatusOr<std::shared_ptr<Directory>> Tablet::DirectoryAt(Family family, Timestamp at,
                                                         History& history) {
  std::unique_lock lock(mutex_);
  if (!states_[static_cast<size_t>(family)]) return std::shared_ptr<Directory>();
  State& state = StateOf(family);
  if (at >= state.empty_since) return std::shared_ptr<Directory>();
  HG_RETURN_IF_ERROR(Open(family));
  std::shared_ptr<Directory> current = state.current.directory;
  if (at >= state.folded) return current;

  HG_ASSIGN_OR_RETURN(const History::Past era, history.Find(at));
  for (const Past& past : state.past) {
    if (at < past.begin || at >= past.end) continue;
    if (std::shared_ptr<Directory> directory = past.directory.lock()) return directory;
  }
  if (at < state.ingested) {
    current = std::make_shared<Directory>(resources_, IdOf(family), StoredBlocks());
  }
  lock.unlock();
  HG_ASSIGN_OR_RETURN(std::shared_ptr<Directory> directory, Directory::LoadPast(*current, era));
  history.KeepWarm(directory);
  lock.lock();
  Remember(state, {era.begin, era.end, directory});
  return directory;
}

void Tablet::Remember(State& state, Past past) {
  std::erase_if(state.past, [](const Past& other) { return other.directory.expired(); });
  state.past.push_back(std::move(past));
}

bool Tablet::MayHaveStatementsAt(Timestamp at) const {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(states_,
                             [&](const auto& state) { return state && at < state->empty_since; });
}

bool Tablet::MayHaveEntries(Family family) const {
  const std::lock_guard lock(mutex_);
  const std::unique_ptr<State>& state = states_[static_cast<size_t>(family)];
  return state && state->empty_since == kNever;
}

StatusOr<std::shared_ptr<const TabletStatistics>> Tablet::Statistics() {
  const std::lock_guard lock(mutex_);
  used_ = true;
  if (statistics_) return statistics_;
  auto statistics = std::make_shared<TabletStatistics>();
  for (size_t i = 0; i < kStoredFamilyCount; ++i) {
    if (!states_[i]) continue;
    states_[i]->drift = 0;
    if (states_[i]->empty_since != kNever) continue;
    HG_RETURN_IF_ERROR(Open(static_cast<Family>(i)));
    HG_ASSIGN_OR_RETURN(statistics->families[i], states_[i]->current.directory->Statistics());
  }
  return statistics_ = std::move(statistics);
}

void Tablet::NoteDrift(Family family, const Delta& delta) {
  if (!statistics_) return;
  const FamilyStatistics& known = (*statistics_)[family];
  const uint64_t drift = StateOf(family).drift += delta.change.size();
  if (delta.clears || drift * kDriftShare > known.entries ||
      (delta.change.inserted.keys.kinds() & ~known.key_kinds) != 0) {
    statistics_ = nullptr;
  }
}

StatusOr<bool> Tablet::Add(Family family, DeltaPtr delta) {
  const std::lock_guard lock(mutex_);
  HG_RETURN_IF_ERROR(Open(family));
  NoteDrift(family, *delta);
  State& state = StateOf(family);
  state.newest = delta->sequence;
  state.empty_since = delta->clears ? delta->at : kNever;
  return state.current.directory->Add(std::move(delta));
}

StatusOr<Tablet::Version> Tablet::Current(Family family) {
  const std::lock_guard lock(mutex_);
  HG_RETURN_IF_ERROR(Open(family));
  return StateOf(family).current;
}

void Tablet::Install(Family family, Version folded, uint64_t sequence) {
  const std::lock_guard lock(mutex_);
  State& state = StateOf(family);
  Past past{state.folded, state.folded, state.current.directory};
  for (DeltaPtr& delta : state.current.directory->deltas()) {
    if (delta->sequence > sequence) {
      folded.directory->Add(std::move(delta));
    } else {
      past.end = delta->at;
      NoteDrift(family, *delta);  // What was estimated from deltas can now be counted.
    }
  }
  state.folded = past.end;
  if (folded.directory->blocks().empty() && state.newest <= sequence) {
    state.empty_since = std::min(state.empty_since, state.folded);
  }
  Remember(state, std::move(past));
  state.current = std::move(folded);
}

void Tablet::CloseIfIdle() {
  const std::lock_guard lock(mutex_);
  const bool idle = !std::exchange(used_, false);
  if (idle) statistics_ = nullptr;
  for (const std::unique_ptr<State>& state : states_) {
    if (!state) continue;
    std::shared_ptr<Directory>& directory = state->current.directory;
    // A directory that a reader holds must stay the one that the next fold keeps readable.
    if (idle && directory.use_count() == 1 && directory->deltas().empty()) {
      directory = nullptr;
      std::erase_if(state->past, [](const Past& past) { return past.directory.expired(); });
    }
  }
}

}  // namespace hopgraph::storage

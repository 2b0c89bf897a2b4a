// A folder of backups: one compressed file for each, named NUMBER-full or NUMBER-changes, with the
// place at which it ends. Commits are given by their public numbers, as Dgraph's commit_ts.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "backup/stream.h"

namespace hopgraph {

struct BackupFile {
  std::string Name() const;

  uint64_t number = 0;
  bool full = false;
  HistoryPlace end;
};

// Oldest first. Other files are ignored.
StatusOr<std::vector<BackupFile>> ListBackups(const std::filesystem::path& folder);

// Whether the newest of `files` is full, or follows a full one with no number left out.
bool EndsInWholeChain(const std::vector<BackupFile>& files);

// The backups that lead to one commit, each of them read and found whole.
class BackupChain {
 public:
  // To the last commit at or before `commit`, or else to the newest.
  static StatusOr<BackupChain> Check(const std::filesystem::path& folder,
                                     std::optional<uint64_t> commit, MemoryBudget& budget);

  uint64_t commit() const { return commit_; }
  size_t files() const { return files_.size(); }
  // The entries as Restore takes them.
  Status Play(const BackupSink& sink) const;

 private:
  BackupChain(std::filesystem::path folder, MemoryBudget& budget)
      : folder_(std::move(folder)), budget_(budget) {}

  // Visits the entries of files_[index] but its head and tail, which it checks. It stops after
  // the first `most`, and then checks no more.
  Status Read(size_t index, EntryVisitor visit, uint64_t most = UINT64_MAX) const;

  // Where a file's entries are among those of all.
  struct Span {
    uint64_t first = 0;
    uint64_t mixed = 0;  // After this many, it has only commits.
  };

  std::filesystem::path folder_;
  MemoryBudget& budget_;
  std::vector<BackupFile> files_;  // A full one, and the changes after it.
  std::vector<Span> spans_;
  uint64_t commit_ = 0;
  uint64_t wanted_entries_ = 0;  // Those of later commits follow these.
};

}  // namespace hopgraph

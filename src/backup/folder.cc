#include "backup/folder.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include "formats/input.h"
#include "txn/transaction_id.h"

namespace hopgraph {
namespace {

std::optional<BackupFile> ParseBackupName(const std::string& name) {
  const std::vector<std::string> parts = absl::StrSplit(name, absl::ByAnyChar("-."));
  BackupFile file;
  uint64_t commit = 0;
  if (parts.size() != 6 || !absl::SimpleAtoi(parts[0], &file.number) ||
      !absl::SimpleAtoi(parts[2], &commit) || !absl::SimpleAtoi(parts[3], &file.end.index) ||
      !absl::SimpleHexAtoi(parts[4], &file.end.hash)) {
    return std::nullopt;
  }
  file.full = parts[1] == "full";
  file.end.timestamp = SnapshotOf(commit);
  return file.Name() == name ? std::optional(file) : std::nullopt;
}

uint64_t CommitOf(const BackupFile& file) { return PublicTimestamp(file.end.timestamp); }

// The shortest run of files that has the commit. A folder may have seen several stores, so the
// newest counts.
StatusOr<std::vector<BackupFile>> ChainTo(const std::vector<BackupFile>& all, uint64_t commit) {
  for (auto end = all.end(); end != all.begin();) {
    auto full = end - 1;
    while (full != all.begin() && !full->full) --full;
    if (!full->full) return DataLoss("the full backup before {} is missing", full->Name());
    const auto last =
        std::find_if(full, end, [&](const BackupFile& file) { return CommitOf(file) >= commit; });
    if (CommitOf(*full) <= commit && last != end) return std::vector(full, last + 1);
    end = full;
  }
  return NotFound("no backup has commit {}; `hopgraph restore --list` shows which do", commit);
}

}  // namespace

std::string BackupFile::Name() const {
  return fmt::format("{:06}-{}-{}-{}-{:016x}.zst", number, full ? "full" : "changes",
                     CommitOf(*this), end.index, end.hash);
}

StatusOr<std::vector<BackupFile>> ListBackups(const std::filesystem::path& folder) {
  std::vector<BackupFile> files;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    if (const auto file = ParseBackupName(entry.path().filename())) files.push_back(*file);
  }
  if (error) return NotFound("cannot read {}: {}", folder.string(), error.message());
  std::ranges::sort(files, {}, &BackupFile::number);
  return files;
}

bool EndsInWholeChain(const std::vector<BackupFile>& files) {
  for (size_t i = files.size(); i-- > 0;) {
    if (files[i].full) return true;
    if (i > 0 && files[i - 1].number + 1 != files[i].number) break;
  }
  return false;
}

StatusOr<BackupChain> BackupChain::Check(const std::filesystem::path& folder,
                                         std::optional<uint64_t> commit, MemoryBudget& budget) {
  HG_ASSIGN_OR_RETURN(const std::vector<BackupFile> all, ListBackups(folder));
  if (all.empty()) return NotFound("{} has no backup", folder.string());
  BackupChain chain(folder, budget);
  if (commit) {
    HG_ASSIGN_OR_RETURN(chain.files_, ChainTo(all, *commit));
  } else {
    const auto full = std::find_if(all.rbegin(), all.rend(), std::mem_fn(&BackupFile::full));
    if (full == all.rend()) return DataLoss("{} has no full backup", folder.string());
    chain.files_.assign(full.base() - 1, all.end());
  }
  chain.commit_ = CommitOf(chain.files_[0]);
  uint64_t entries = 0;
  for (size_t index = 0; index < chain.files_.size(); ++index) {
    Span& span = chain.spans_.emplace_back(Span{entries});
    HG_RETURN_IF_ERROR(chain.Read(index, [&](const LogEntry& entry) {
      ++entries;
      if (entry.type != LogEntry::Type::kCommit) span.mixed = entries - span.first;
      const uint64_t number = PublicTimestamp(entry.number);
      if (index > 0 && entry.type == LogEntry::Type::kCommit && number <= commit.value_or(number)) {
        chain.commit_ = number;
        chain.wanted_entries_ = entries;
      }
      return OkStatus();
    }));
    if (index == 0 || !commit) chain.wanted_entries_ = entries;
  }
  if (!commit) chain.commit_ = CommitOf(chain.files_.back());
  return chain;
}

Status BackupChain::Read(size_t index, EntryVisitor visit, uint64_t most) const {
  const std::string path = folder_ / files_[index].Name();
  const auto damaged = [&](std::string_view how) {
    return DataLoss("{} is damaged: {}", path, how);
  };
  HG_ASSIGN_OR_RETURN(const auto file, InputFile::Open(path));
  const std::unique_ptr<ByteSource> source = Decompress(*file, Compression::kZstd);
  enum class Part : uint8_t { kHead, kBody, kEnded } part = Part::kHead;
  const auto read = [&](const LogEntry& entry) {
    if (most == 0) return OkStatus();
    if (part == Part::kBody && entry.type != kBackupTail) {
      --most;
      return visit(entry);
    }
    if (part == Part::kEnded || (part == Part::kHead && entry.type != kBackupHead)) {
      return damaged("it is not one backup");
    }
    if (entry.number != kBackupFormat) return FailedPrecondition("{} needs a newer release", path);
    ByteReader in(entry.body);
    const HistoryPlace place = GetPlace(in);
    if (std::exchange(part, part == Part::kHead ? Part::kBody : Part::kEnded) == Part::kBody) {
      return place == files_[index].end ? OkStatus() : damaged("its name is another backup's");
    }
    if (place == (index == 0 ? HistoryPlace() : files_[index - 1].end)) return OkStatus();
    return DataLoss("the backup that {} follows is missing", path);
  };
  EntrySplitter entries(budget_);
  for (std::string buffer(1 << 20, '\0');;) {
    if (most == 0) return OkStatus();
    const StatusOr<size_t> size = source->Read(buffer);
    if (!size.ok()) return damaged(Message(size.status()));
    if (*size == 0) break;
    HG_RETURN_IF_ERROR(entries.Add({buffer.data(), *size}, read));
  }
  return part == Part::kEnded && !entries.within_entry() ? OkStatus() : damaged("it is cut short");
}

Status BackupChain::Play(const BackupSink& sink) const {
  constexpr size_t kPieceBytes = 1 << 20;
  std::string pending;
  for (const bool commits : {false, true}) {
    for (size_t index = 0; index < files_.size(); ++index) {
      uint64_t entries = spans_[index].first;
      const auto play = [&](const LogEntry& entry) {
        if (++entries > wanted_entries_ || (entry.type == LogEntry::Type::kCommit) != commits)
          return OkStatus();
        EncodeEntry(entry, pending);
        return pending.size() < kPieceBytes ? OkStatus() : sink(std::exchange(pending, {}));
      };
      HG_RETURN_IF_ERROR(commits ? Read(index, play) : Read(index, play, spans_[index].mixed));
    }
  }
  return sink(pending);
}

}  // namespace hopgraph

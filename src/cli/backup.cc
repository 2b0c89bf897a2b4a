// `hopgraph backup` and `hopgraph restore`.
#include <sys/stat.h>

#include "backup/folder.h"
#include "backup/restore.h"
#include "backup/writer.h"
#include "cli/commands.h"
#include "cli/database.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "client/remote_backup.h"
#include "formats/input.h"
#include "kv/folder_lock.h"

namespace hopgraph {
namespace {

using BackupSource = std::function<Status(const std::optional<HistoryPlace>&, const BackupSink&)>;

Status Print(std::string_view text) {
  HG_ASSIGN_OR_RETURN(const auto output, Output::Open("-"));
  return output->Write(text);
}

// Adds the backup that follows `last`, unless nothing has changed, and returns the newest.
StatusOr<BackupFile> AddBackup(const std::filesystem::path& folder, const BackupFile& last,
                               bool full, const BackupSource& source, MemoryBudget& budget) {
  // The name is known only at the end.
  const std::filesystem::path unnamed = folder / "unnamed";
  HG_ASSIGN_OR_RETURN(const auto output, Output::Open(unnamed));
  const auto compressor =
      Compressor::Make(Compression::kZstd, std::bind_front(&Output::Write, output.get()));
  std::optional<BackupFile> file;
  EntrySplitter entries(budget);
  HG_RETURN_IF_ERROR(
      source(full ? std::nullopt : std::optional(last.end), [&](std::string_view bytes) {
        HG_RETURN_IF_ERROR(compressor->Write(bytes));
        return entries.Add(bytes, [&](const LogEntry& entry) {
          ByteReader in(entry.body);
          if (entry.type == kBackupTail) file = {last.number + 1, full, GetPlace(in)};
          return OkStatus();
        });
      }));
  if (!file) return Internal("the backup has no end");
  if (!full && file->end == last.end) return last;
  HG_RETURN_IF_ERROR(compressor->Finish());
  HG_RETURN_IF_ERROR(output->Commit());
  std::error_code error;
  std::filesystem::rename(unnamed, folder / file->Name(), error);
  if (error) return FailedPrecondition("cannot name the backup: {}", error.message());
  HG_RETURN_IF_ERROR(kv::SyncFolder(folder));
  return *file;
}

Status BackUp(const BackupCommand& command, const BackupSource& source, MemoryBudget& budget) {
  umask(S_IRWXG | S_IRWXO);  // A backup has everyone's data, and the hashes of passwords.
  HG_ASSIGN_OR_RETURN(const kv::FolderLock lock, kv::FolderLock::Acquire(command.folder));
  HG_ASSIGN_OR_RETURN(const std::vector<BackupFile> files, ListBackups(command.folder));
  const BackupFile last = files.empty() ? BackupFile() : files.back();
  const bool full = command.full || !EndsInWholeChain(files);
  StatusOr<BackupFile> added = AddBackup(command.folder, last, full, source, budget);
  if (absl::IsOutOfRange(added.status())) {
    PrintNote(fmt::format("making a full backup, as {}", Message(added.status())));
    added = AddBackup(command.folder, last, /*full=*/true, source, budget);
  }
  HG_RETURN_IF_ERROR(added.status());
  return Print(fmt::format("backed up commit {}: {}\n", PublicTimestamp(added->end.timestamp),
                           added->number == last.number ? "nothing has changed" : added->Name()));
}

Status List(const std::filesystem::path& folder) {
  HG_ASSIGN_OR_RETURN(const std::vector<BackupFile> files, ListBackups(folder));
  std::string text;
  uint64_t previous = 0;
  for (const BackupFile& file : files) {
    const uint64_t commit = PublicTimestamp(file.end.timestamp);
    text += file.full ? fmt::format("{}\tcommit {}\n", file.Name(), commit)
                      : fmt::format("{}\tcommits {} to {}\n", file.Name(), previous, commit);
    previous = commit;
  }
  return Print(text);
}

}  // namespace

Status Run(const BackupCommand& command) {
  const DatabaseOptions& options = command.database;
  MemoryBudget budget(options.memory);
  RequestContext context(budget);
  if (!options.server.empty()) {
    HG_ASSIGN_OR_RETURN(const Remote remote, RemoteOf(options.server, options.client));
    return BackUp(command, std::bind_front(CallBackup, std::ref(context), remote), budget);
  }
  HG_ASSIGN_OR_RETURN(const Database database, OpenExistingDatabase(options, budget));
  return BackUp(
      command,
      std::bind_front(WriteBackup, std::ref(context), std::cref(*database.cluster->archive())),
      budget);
}

Status Run(const RestoreCommand& command) {
  if (command.list) return List(command.folder);
  const DatabaseOptions& options = command.database;
  MemoryBudget budget(options.memory);
  RequestContext context(budget);
  HG_ASSIGN_OR_RETURN(const BackupChain chain,
                      BackupChain::Check(command.folder, command.commit, budget));
  if (command.check) {
    return Print(
        fmt::format("commit {} can be restored, from {} files\n", chain.commit(), chain.files()));
  }
  Database database;
  std::unique_ptr<Restore> restore;
  if (options.server.empty()) {
    HG_ASSIGN_OR_RETURN(database, OpenDatabase(options, budget));
    HG_ASSIGN_OR_RETURN(
        restore, Restore::Begin(context, *database.cluster->archive(), /*honours_users=*/true));
  } else {
    HG_ASSIGN_OR_RETURN(const Remote remote, RemoteOf(options.server, options.client));
    HG_ASSIGN_OR_RETURN(restore, CallRestore(context, remote));
  }
  HG_RETURN_IF_ERROR(chain.Play(std::bind_front(&Restore::Add, restore.get())));
  HG_RETURN_IF_ERROR(restore->Commit());
  return Print(fmt::format("restored commit {}\n", chain.commit()));
}

}  // namespace hopgraph

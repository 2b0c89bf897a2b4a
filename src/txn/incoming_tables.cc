#include "txn/incoming_tables.h"

#include <fcntl.h>
#include <unistd.h>

#include <fstream>

#include "base/descriptor.h"
#include "base/files.h"
#include "dictionary/name_index.h"
#include "txn/replica_state.h"

namespace hopgraph {
namespace {

std::string SealKey(StageId stage) { return KeyOf(ReplicaKey::kTable, stage); }

using VisitTable = absl::FunctionRef<Status(uint64_t table, std::string_view summary)>;

Status ForEachTable(const kv::Database& database, StageId stage, VisitTable visit) {
  const std::string prefix = SealKey(stage);
  return database.Scan(prefix, [&](std::string_view key, std::string_view summary) {
    if (key == prefix) return OkStatus();
    return visit(ByteReader(key.substr(prefix.size())).BigEndian(), summary);
  });
}

StatusOr<uint64_t> ChecksumOfFile(const std::filesystem::path& path) {
  std::ifstream in(path, std::ios::binary);
  std::string chunk(kTableChunkBytes, '\0');
  uint64_t checksum = 0;
  while (in.read(chunk.data(), kTableChunkBytes).gcount() > 0) {
    checksum = ExtendTableChecksum(checksum, std::string_view(chunk).substr(0, in.gcount()));
  }
  if (!in.eof()) return FileError("read", path);
  return checksum;
}

Status TablesLost(std::string_view what) {
  return DataLoss(
      "this node's share of a bulk load is lost: {}; if other nodes hold its pieces, empty its "
      "folder and start it",
      what);
}

}  // namespace

uint64_t ExtendTableChecksum(uint64_t checksum, std::string_view chunk) {
  return MixBits(checksum + StableNameHash(chunk));
}

std::filesystem::path IncomingTables::FolderOf(StageId stage) const {
  return root_ / fmt::format("{:016x}", stage);
}

std::filesystem::path IncomingTables::FileOf(StageId stage, uint64_t table) const {
  return FolderOf(stage) / fmt::format("{}.table", table);
}

bool IncomingTables::Expects(StageId stage) const {
  std::error_code ignored;
  return exists(FolderOf(stage), ignored);
}

Status IncomingTables::CheckExpected(StageId stage) const {
  return Expects(stage) ? OkStatus() : Aborted("the load's predicates are no longer frozen");
}

Status IncomingTables::Write(StageId stage, uint64_t table, uint64_t offset,
                             std::string_view chunk) {
  HG_RETURN_IF_ERROR(CheckExpected(stage));
  const std::filesystem::path path = FileOf(stage, table);
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0644));
  if (!file.valid()) return FileError("create", path);
  return WriteAt(file.get(), chunk, offset) ? OkStatus() : FileError("write", path);
}

Status IncomingTables::Finish(StageId stage, uint64_t table, uint64_t checksum,
                              std::string_view summary) {
  HG_RETURN_IF_ERROR(CheckExpected(stage));
  const std::filesystem::path path = FileOf(stage, table);
  HG_RETURN_IF_ERROR(SyncPath(path));
  HG_ASSIGN_OR_RETURN(const uint64_t found, ChecksumOfFile(path));
  if (found != checksum) return DataLoss("{} is not what the load has sent", path.string());
  std::string key = SealKey(stage);
  PutBigEndian(key, table);
  kv::Batch batch;
  batch.Put(key, summary);
  return database_.Write(batch);
}

Status IncomingTables::Seal(StageId stage, uint64_t tables) {
  HG_RETURN_IF_ERROR(CheckExpected(stage));
  uint64_t finished = 0;
  HG_RETURN_IF_ERROR(ForEachTable(database_, stage, [&](uint64_t table, std::string_view) {
    std::error_code ignored;  // A replay of the freeze deletes the files.
    if (exists(FileOf(stage, table), ignored)) ++finished;
    return OkStatus();
  }));
  if (finished != tables) return Aborted("{} of the load's {} tables are here", finished, tables);
  for (const auto& folder : {FolderOf(stage), root_, database_.folder()}) {
    HG_RETURN_IF_ERROR(SyncPath(folder));
  }
  kv::Batch batch;
  batch.Put(SealKey(stage), "");
  HG_RETURN_IF_ERROR(database_.Write(batch));
  return database_.Sync();  // So no record through the freeze is ever applied again.
}

Status IncomingTables::Expect(StageId stage) {
  std::error_code error;
  create_directories(FolderOf(stage), error);
  return error ? absl::ErrnoToStatus(error.value(), "cannot create " + root_.string()) : OkStatus();
}

StatusOr<std::vector<BuiltTable>> IncomingTables::Link(StageId stage) const {
  std::string nothing;
  HG_ASSIGN_OR_RETURN(const bool sealed, database_.Get(SealKey(stage), nothing));
  if (!sealed) return TablesLost("its folder is older than the load");
  std::vector<BuiltTable> tables;
  HG_RETURN_IF_ERROR(ForEachTable(database_, stage, [&](uint64_t table, std::string_view summary) {
    const std::filesystem::path file = FileOf(stage, table);
    tables.push_back({FileOf(stage, table).replace_extension("sst"), std::string(summary)});
    std::error_code error;
    remove(tables.back().file, error);
    create_hard_link(file, tables.back().file, error);
    if (error == std::errc::no_such_file_or_directory)
      return TablesLost(file.string() + " is gone");
    return error ? absl::ErrnoToStatus(error.value(), "cannot link " + file.string()) : OkStatus();
  }));
  return tables;
}

Status IncomingTables::Discard() {
  kv::Batch batch;
  HG_RETURN_IF_ERROR(kv::DeleteKeys(database_, KeyOf(ReplicaKey::kTable), batch));
  std::error_code ignored;  // What a late call leaves behind goes the next time.
  remove_all(root_, ignored);
  return database_.Write(batch);
}

}  // namespace hopgraph

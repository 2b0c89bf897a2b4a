#include "kv/database.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <fstream>

#include "status_matchers.h"
#include "temporary_folder.h"

namespace {

// How much of one file a power cut would leave.
std::atomic<ino_t> watched_inode = 0;
std::atomic<off_t> synced_bytes = 0;

struct stat StatOf(int file) {
  struct stat status {};
  fstat(file, &status);
  return status;
}

}  // namespace

// Takes the place of the C library's, for RocksDB too.
extern "C" [[gnu::visibility("default")]] int fdatasync(int file) {
  if (const auto status = StatOf(file); status.st_ino == watched_inode) {
    synced_bytes = status.st_size;
  }
  return static_cast<int>(syscall(SYS_fdatasync, file));
}

namespace hopgraph::kv {
namespace {

using testing::HasSubstr;

class DatabaseTest : public testing::Test {
 protected:
  StatusOr<std::unique_ptr<Database>> Open() {
    return Database::Open(folder_.path() / "a/store/", budget_);
  }

  std::string Dump(std::string_view prefix, const Snapshot* snapshot = nullptr) {
    std::string text;
    const auto append = [&](std::string_view key, std::string_view value) {
      text += fmt::format("{}={} ", key, value);
      return OkStatus();
    };
    EXPECT_OK(database_->Scan(prefix, append, snapshot));
    return text;
  }

  void Put(std::initializer_list<std::string_view> keys, std::string_view value = "1") {
    Batch batch;
    for (const std::string_view key : keys) batch.Put(key, value);
    EXPECT_OK(database_->Write(batch));
  }

  // Returns the table's file in the store.
  std::filesystem::path Ingest(std::string_view key) {
    Batch batch;
    batch.Put(key, "1");
    EXPECT_OK(database_->WriteTable(batch, folder_.path() / "table"));
    EXPECT_OK(database_->Ingest({folder_.path() / "table"}));
    return Newest(".sst");
  }

  std::filesystem::path Newest(std::string_view extension) const {
    std::filesystem::path newest;
    for (const auto& entry : std::filesystem::directory_iterator(folder_.path() / "a/store")) {
      if (entry.path().extension() == extension) newest = std::max(newest, entry.path());
    }
    return newest;
  }

  TemporaryFolder folder_;
  MemoryBudget budget_{64 << 20};
  std::unique_ptr<Database> database_ = Unwrap(Open());
};

TEST_F(DatabaseTest, PrefixesEndWhereTheyShould) {
  Put({"ka", "ka\xff", "ka\xff\xff", "kb"});
  EXPECT_EQ(Dump("ka\xff"), "ka\xff=1 ka\xff\xff=1 ");
  const auto before = database_->TakeSnapshot();
  Batch batch;
  batch.Delete("ka\xff");
  batch.Delete("ka\xff\xff");
  ASSERT_OK(database_->Write(batch));
  EXPECT_EQ(Dump("k"), "ka=1 kb=1 ");
  EXPECT_EQ(Dump("k", before.get()), "ka=1 ka\xff=1 ka\xff\xff=1 kb=1 ");
}

TEST_F(DatabaseTest, AppendsSurviveReopening) {
  for (const char* part : {"a", "b", "c"}) {
    Batch batch;
    batch.Append("k", part);
    ASSERT_OK(database_->Write(batch));
    ASSERT_OK(database_->Sync());
    database_.reset();
    EXPECT_EQ(budget_.reserved(), 0);
    database_ = Unwrap(Open());
  }
  EXPECT_EQ(Dump("k"), "k=abc ");
}

TEST_F(DatabaseTest, GetManyVisitsThePresentKeys) {
  std::vector<std::string> keys;
  for (int i = 0; i < 100; ++i) keys.push_back(fmt::format("k{:02}", i));
  Put({"k00", "k32", "k99"});
  std::vector<size_t> present;
  const std::vector<std::string_view> views(keys.begin(), keys.end());
  ASSERT_OK(database_->GetMany(views, [&](size_t index, std::string_view value) {
    EXPECT_EQ(value, "1");
    present.push_back(index);
    return OkStatus();
  }));
  EXPECT_THAT(present, testing::ElementsAre(0, 32, 99));
}

TEST_F(DatabaseTest, IngestsAllTablesOrNone) {
  const auto good = folder_.path() / "good.sst";
  const auto bad = folder_.path() / "bad.sst";
  Batch batch;
  batch.Put("kb", "2");
  batch.Put("ka", "1");
  ASSERT_OK(database_->WriteTable(batch, good));
  std::ofstream(bad) << std::string(100, 'x');
  EXPECT_EQ(database_->Ingest({good, bad}).code(), absl::StatusCode::kDataLoss);
  EXPECT_EQ(Dump("k"), "");
  ASSERT_OK(database_->Ingest({good}));
  EXPECT_EQ(Dump("k"), "ka=1 kb=2 ");
}

TEST_F(DatabaseTest, AScanFailsAtADamagedStartOfALaterTable) {
  Ingest("ka");
  const std::filesystem::path second = Ingest("kb");
  Ingest("kc");
  std::fstream(second, std::ios::in | std::ios::out) << "damage";
  const Status status =
      database_->Scan("k", [](std::string_view, std::string_view) { return OkStatus(); });
  EXPECT_EQ(status.code(), absl::StatusCode::kDataLoss);
  EXPECT_EQ(database_->damage(), status);
}

TEST_F(DatabaseTest, AWriteAheadLogIsDurableBeforeTheNextBegins) {
  const std::filesystem::path first = Newest(".log");
  const int file = open(first.c_str(), O_RDONLY | O_CLOEXEC);
  watched_inode = StatOf(file).st_ino;
  while (Newest(".log") == first) Put({"k"}, std::string(100'000, 'x'));
  EXPECT_EQ(synced_bytes, StatOf(file).st_size);
  close(file);
}

TEST_F(DatabaseTest, KeepsTheTablesOfAStoreThatLacksItsCurrentFile) {
  Ingest("k");
  const std::filesystem::path current = database_->folder() / "CURRENT";
  database_.reset();
  rename(current, folder_.path() / "kept");
  for (int start = 0; start < 2; ++start) {
    EXPECT_EQ(Open().status().code(), absl::StatusCode::kDataLoss);
  }
  rename(folder_.path() / "kept", current);
  database_ = Unwrap(Open());
  EXPECT_EQ(Dump("k"), "k=1 ");
}

TEST_F(DatabaseTest, RefusesASecondUser) {
  const Status status = Open().status();
  EXPECT_EQ(status.code(), absl::StatusCode::kFailedPrecondition);
  EXPECT_THAT(status.ToString(), HasSubstr("in use"));
}

TEST_F(DatabaseTest, RefusesANewerFormat) {
  Put({std::string(1, static_cast<char>(Area::kFormat))}, "\x7f");
  database_.reset();
  const Status status = Open().status();
  EXPECT_EQ(status.code(), absl::StatusCode::kFailedPrecondition);
  EXPECT_THAT(status.ToString(), HasSubstr("version 127"));
}

}  // namespace
}  // namespace hopgraph::kv

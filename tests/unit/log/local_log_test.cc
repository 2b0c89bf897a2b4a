#include "log/local_log.h"

#include <fstream>
#include <set>

#include "log/read_groups.h"
#include "status_matchers.h"
#include "temporary_folder.h"

namespace hopgraph {
namespace {

namespace fs = std::filesystem;

class LocalLogTest : public testing::Test {
 protected:
  // Returns the end of each group.
  std::vector<LogPosition> Write(const Groups& groups, size_t segment_bytes = 1 << 20) {
    LocalLog log(folder_, {}, segment_bytes);
    EXPECT_OK(ReadGroups(log));
    std::vector<LogPosition> ends;
    for (const std::string& group : groups) ends.push_back(Unwrap(log.Append(group)));
    return ends;
  }
  StatusOr<Groups> Read(const LogPosition& after = {}) {
    LocalLog log(folder_, after);
    return ReadGroups(log);
  }
  std::vector<fs::path> Segments() const {
    const std::set<fs::path> sorted(fs::directory_iterator(folder_), {});
    return {sorted.begin(), sorted.end()};
  }
  static void Flip(const fs::path& path, size_t offset) {
    std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
    const int byte = file.seekg(static_cast<std::streamoff>(offset)).get();
    file.seekp(static_cast<std::streamoff>(offset)).put(static_cast<char>(byte ^ 0x10));
  }

  const TemporaryFolder temporary_;
  const fs::path folder_ = temporary_.path() / "log";
};

TEST_F(LocalLogTest, ReadingCreatesNothing) {
  EXPECT_EQ(Unwrap(Read()), Groups{});
  EXPECT_FALSE(fs::exists(folder_));
}

TEST_F(LocalLogTest, ReplaysWhatFollowsAnyPosition) {
  const Groups groups = {"a", std::string(300'000, 'b'), "c", "d", "e"};
  const std::vector<LogPosition> ends = Write(groups, 60);
  EXPECT_EQ(Segments().size(), 3U);
  EXPECT_EQ(Unwrap(Read()), groups);
  for (int i = 0; i < 5; ++i) {
    EXPECT_EQ(Unwrap(Read(ends[i])), Groups(groups.begin() + i + 1, groups.end())) << i;
  }
}

TEST_F(LocalLogTest, DropsATailTornAtAnyByteAndGoesOn) {
  for (size_t kept = 0; kept < Record::kHeaderBytes + 4; ++kept) {
    fs::remove_all(folder_);
    const std::vector<LogPosition> ends = Write({"whole", "torn"});
    fs::resize_file(Segments()[0], ends[0].bytes + kept);
    if (kept % 2 == 1) fs::resize_file(Segments()[0], 4096);  // The rest is zeros.
    Write({"next"});
    EXPECT_EQ(Unwrap(Read()), (Groups{"whole", "next"})) << kept;
  }
}

TEST_F(LocalLogTest, ReportsDamageToAnyByteBeforeTheLastRecord) {
  const std::vector<LogPosition> ends = Write({"first", "second", "last"});
  for (size_t offset = 0; offset < ends[1].bytes; ++offset) {
    Flip(Segments()[0], offset);
    EXPECT_TRUE(absl::IsDataLoss(Read().status())) << offset;
    Flip(Segments()[0], offset);
  }
}

TEST_F(LocalLogTest, ReportsDamageAtTheEndOfAnEarlierSegment) {
  Write({"first", "second"}, 1);
  Flip(Segments()[0], Record::kHeaderBytes);
  EXPECT_TRUE(absl::IsDataLoss(Read().status()));
}

TEST_F(LocalLogTest, RefusesALogThatIsNotTheStores) {
  const std::vector<LogPosition> ends = Write({"a", "b"});
  fs::resize_file(Segments()[0], ends[0].bytes);
  EXPECT_TRUE(absl::IsDataLoss(Read(ends[1]).status())) << "shorter";
  fs::remove_all(folder_);
  EXPECT_TRUE(absl::IsDataLoss(Read(ends[1]).status())) << "missing";
  Write({"a", "b"});
  EXPECT_TRUE(absl::IsDataLoss(Read(ends[1]).status())) << "another's";
}

TEST_F(LocalLogTest, TrimsOnlyWhatIsDurable) {
  const std::vector<LogPosition> ends = Write({"a", "b", "c", "d"}, 1);
  LocalLog log(folder_, ends[3]);
  ASSERT_OK(ReadGroups(log));
  ASSERT_OK(log.Trim(2));
  EXPECT_EQ(Unwrap(Read(ends[1])), (Groups{"c", "d"}));
  EXPECT_TRUE(absl::IsDataLoss(Read(ends[0]).status()));
  ASSERT_OK(log.Trim(4));
  EXPECT_EQ(Segments().size(), 1U);
  EXPECT_EQ(Unwrap(Read(ends[3])), Groups{});
}

}  // namespace
}  // namespace hopgraph

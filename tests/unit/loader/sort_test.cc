#include <algorithm>
#include <random>
#include <set>

#include "loader/entry_sorter.h"
#include "loader/record_sorter.h"
#include "status_matchers.h"
#include "temporary_folder.h"

namespace hopgraph::loader {
namespace {

class SortTest : public testing::Test {
 protected:
  std::mt19937_64 random_{1};
  TemporaryFolder folder_;
  MemoryBudget budget_{64 << 20};
  Workspace workspace_{budget_, folder_.path(), 1, 1 << 20, /*piece_bytes=*/100};
};

TEST_F(SortTest, RecordsOfEqualKeysKeepTheirOrder) {
  using Record = std::pair<uint64_t, std::string>;
  for (const size_t memory : {1 << 20, 2000}) {
    RecordSorter sorter(Unwrap(workspace_.NewSpillFile()), memory);
    std::vector<Record> expected;
    for (int i = 0; i < 3000; ++i) {
      const auto& [key, record] = expected.emplace_back(MixBits(random_() % 50), std::to_string(i));
      ASSERT_OK(sorter.Add(key, record));
    }
    std::ranges::stable_sort(expected, {}, &Record::first);
    std::vector<Record> sorted;
    ASSERT_OK(sorter.Drain([&](uint64_t key, std::string_view record) {
      sorted.emplace_back(key, record);
      return OkStatus();
    }));
    EXPECT_EQ(sorted, expected) << memory;
  }
}

TEST_F(SortTest, EntriesComeOutDistinctAfterAnyNumberOfMerges) {
  for (const size_t memory : {10 << 20, 100 << 10, 2000}) {
    EntrySorter sorter(workspace_, memory);
    TextArena arena;
    std::set<Entry> expected;
    for (int i = 0; i < 5000; ++i) {
      const std::string text = std::to_string(random_() % 30);
      const Term keys[] = {Term::Integer(static_cast<int>(random_() % 30) - 9),
                           arena.Make(Kind::kString, text),
                           arena.Make(Kind::kLangString, text, random_() % 2 == 0 ? "en" : "FR"),
                           arena.Make(Kind::kLangString, text, "fr")};
      const Entry entry = {keys[random_() % 4], Term::Node(random_() % 40)};
      expected.insert(entry);
      ASSERT_OK(sorter.Add(entry));
    }
    ASSERT_OK(sorter.Drain([&](const Entries& chunk) {
      for (size_t row = 0; row < chunk.size(); ++row) {
        if (expected.empty() || chunk[row] != *expected.begin()) return Internal("out of order");
        expected.erase(expected.begin());
      }
      return OkStatus();
    }));
    EXPECT_TRUE(expected.empty()) << memory;
  }
}

}  // namespace
}  // namespace hopgraph::loader

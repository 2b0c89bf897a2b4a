#include "postings/entries.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

namespace hopgraph {
namespace {

bool Same(const Entries& entries, const std::set<Entry>& model) {
  size_t row = 0;
  return entries.size() == model.size() &&
         std::ranges::all_of(model, [&](const Entry& entry) { return entries[row++] == entry; });
}

TEST(EntriesTest, SortsPatchesAndGroupsLikeASet) {
  for (uint64_t seed = 0; seed < 64; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    TextArena arena;
    // The low bits of the seed choose the columns with text, and whether there are extras.
    const auto term = [&](uint64_t text_bit) {
      const uint64_t value = random() % 7 << (random() % 2 * 59);
      return (seed & text_bit) != 0 && value % 2 == 0
                 ? arena.Make(Kind::kString, std::to_string(value))
                 : Term::Node(value);
    };
    std::array<Entries, 3> sorted;
    std::array<std::set<Entry>, 3> models;
    for (size_t i = 0; i < sorted.size(); ++i) {
      for (size_t left = random() % (random() % 2 == 0 ? 4 : 1500); left > 0; --left) {
        const Entry entry{term(1), term(2), (seed & 8) != 0 ? term(4) : Term()};
        sorted[i].Append(entry);
        models[i].insert(entry);
      }
      sorted[i] = SortDistinct(sorted[i]);
      ASSERT_TRUE(Same(sorted[i], models[i]));
    }
    for (const Entry& erased : models[1]) models[0].erase(erased);
    models[0].merge(models[2]);
    const Entries patched = Patch(sorted[0], sorted[1], sorted[2]);
    EXPECT_TRUE(Same(patched, models[0]));
    EXPECT_TRUE(Same(Flatten(GroupByKey(patched, 0, patched.size())), models[0]));
  }
}

TEST(EntriesTest, SortsRunsOfKeysThatDifferLateOrOnlyInTheirAnnotations) {
  std::mt19937_64 random(1);
  TextArena arena;
  Entries rows;
  std::set<Entry> model;
  while (rows.size() < 5000) {
    const std::string value = std::string(random() % 3 * 11, 'x') + std::to_string(random() % 9);
    const Term key =
        std::array{arena.Make(Kind::kString, value),
                   arena.Make(Kind::kLangString, value, std::array{"en", "EN", "de"}[random() % 3]),
                   arena.Make(Kind::kTyped, value, std::array{"urn:a", "urn:b"}[random() % 2]),
                   Term::Integer(static_cast<int64_t>(random() % 9))}[random() % 4];
    for (size_t left = 1 + random() % 3; left > 0; --left) {
      const Entry entry{key, Term::Node(random() % 50), {}};
      rows.Append(entry);
      model.insert(entry);
    }
  }
  EXPECT_TRUE(Same(SortDistinct(rows), model));
}

}  // namespace
}  // namespace hopgraph

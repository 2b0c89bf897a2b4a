#include "txn/write_history.h"

#include "catalog/schema_history.h"
#include "txn/edges.h"

namespace hopgraph {
namespace {

void Record(WriteHistory& history, Timestamp at, const WriteSet& writes) {
  history.Record(0, at,
                 Footprint::Of(0, writes, *SchemaHistory().At(0), Footprint::Use::kRecord, 9));
}

TEST(WriteHistoryTest, ConflictsOnlyWithLaterWritesToWhatWasRead) {
  WriteHistory history(10, 1000);
  Record(history, 11, {.clear_named_graphs = true});
  Record(history, 12, Insert({{100, 20, 101}}));
  Record(history, 13, {.tablets = {{21, {.clear_default_graph = true}}}});
  const struct {
    const char* name;
    ReadSet reads;
    Timestamp read_at;
    bool conflicts;
  } cases[] = {
      {"no reads", {}, 0, false},
      {"before the history", {.predicates = {99}}, 9, true},
      {"before a clear", {.subjects = {{99, 99}}}, 10, true},
      {"the subject", {.subjects = {{20, 100}}}, 11, true},
      {"the subject, after its write", {.subjects = {{20, 100}}}, 12, false},
      {"another subject", {.subjects = {{20, 101}}}, 11, false},
      {"the subject in any tablet", {.subjects = {{ReadSet::kAnyPredicate, 100}}}, 11, true},
      {"any tablet, one written whole", {.subjects = {{ReadSet::kAnyPredicate, 5}}}, 12, true},
      {"any tablet, up to date", {.subjects = {{ReadSet::kAnyPredicate, 100}}}, 13, false},
      {"the tablet", {.predicates = {20}}, 11, true},
      {"another tablet", {.predicates = {22}}, 11, false},
      {"a subject of a tablet written whole", {.subjects = {{21, 5}}}, 12, true},
      {"everything", {.everything = true}, 12, true},
      {"everything, up to date", {.everything = true}, 13, false},
  };
  for (const auto& c : cases) {
    EXPECT_EQ(history.Conflicts(0, c.reads, c.read_at), c.conflicts) << c.name;
  }
  EXPECT_FALSE(history.Conflicts(1, ReadSet{.everything = true}, 10));
}

TEST(WriteHistoryTest, MissesNoConflictOnceItForgets) {
  WriteHistory history(0, 8);
  for (NodeId subject = 1; subject <= 100; ++subject) {
    Record(history, subject, Insert({{subject, 20, 1}}));
    for (NodeId read = 1; read <= subject; ++read) {
      ASSERT_TRUE(history.Conflicts(0, ReadSet{.subjects = {{20, read}}}, read - 1));
    }
    ASSERT_FALSE(history.Conflicts(0, ReadSet{.subjects = {{20, 500}}}, subject - 1));
  }
}

}  // namespace
}  // namespace hopgraph

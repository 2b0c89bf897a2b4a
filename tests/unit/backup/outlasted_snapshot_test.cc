#include <gtest/gtest.h>

#include <map>
#include <random>
#include <set>

#include "backup/restore.h"
#include "backup/writer.h"
#include "cluster/roles.h"
#include "temporary_folder.h"

namespace hopgraph {
namespace {

using Edges = std::set<std::array<uint64_t, 3>>;

constexpr size_t kPredicates = 6;

Edges EdgesOf(RequestContext& context, const Archive& archive) {
  Edges edges;
  const Progress now = archive.Now(context).value();
  for (NodeId predicate = kFirstNodeId; predicate < kFirstNodeId + kPredicates; ++predicate) {
    const Statements all =
        archive.ReadChunk(context, {0, predicate}, 0, now).value().statements.inserted;
    for (size_t row = 0; row < all.size(); ++row) {
      edges.insert({predicate, all.subjects[row].payload, all.objects[row].payload});
    }
  }
  return edges;
}

void WriteAtRandom(RequestContext& context, Cluster& cluster, std::mt19937& random) {
  std::array<Quads, 2> changes;
  for (Quads& quads : changes) {
    for (int i = 0; i < 40; ++i) {
      quads.Append(Term::Node(kFirstNodeId + random() % 4),
                   Term::Node(kFirstNodeId + random() % kPredicates),
                   Term::Integer(static_cast<int64_t>(random() % 4)));
    }
  }
  ASSERT_TRUE(cluster.Commit(context, WriteSet::Of(changes[0], changes[1]), {}, 0).ok());
}

TEST(BackupTest, EndsAtOneCommitThoughEachSnapshotExpires) {
  const TemporaryFolder folder;
  MemoryBudget budget(256 << 20);
  RequestContext context(budget);
  const auto source = OpenLocalCluster(folder.path() / "source", budget).value();
  Column names;
  for (size_t i = 0; i < kPredicates; ++i)
    names.AppendCopy(OwnedTerm::Name(fmt::format("urn:{}", i)).get());
  ASSERT_TRUE(source->Bind(context, names).ok());
  std::mt19937 random(1);
  WriteAtRandom(context, *source, random);

  StorageCalls calls = source->archive()->calls();
  std::set<NodeId> expired;
  calls.read_chunk = [&, read = calls.read_chunk](RequestContext& request, const TabletPiece& piece,
                                                  SubjectRange subjects, const SnapshotPoint& at) {
    if (piece.tablet.predicate == kDictionary || !expired.insert(piece.tablet.predicate).second) {
      return read(request, piece, subjects, at);
    }
    WriteAtRandom(context, *source, random);
    return StatusOr<PieceChunk>(FailedPrecondition("the snapshot is too old"));
  };
  std::map<bool, std::string> by_is_commit;
  EntrySplitter entries(budget);
  ASSERT_TRUE(
      WriteBackup(context, Archive(*source, calls), std::nullopt, [&](std::string_view bytes) {
        return entries.Add(bytes, [&](const LogEntry& entry) {
          if (entry.type != kBackupHead && entry.type != kBackupTail) {
            EncodeEntry(entry, by_is_commit[entry.type == LogEntry::Type::kCommit]);
          }
          return OkStatus();
        });
      }).ok());
  ASSERT_EQ(expired.size(), kPredicates);

  const auto target = OpenLocalCluster(folder.path() / "target", budget).value();
  const auto restore = Restore::Begin(context, *target->archive(), true).value();
  for (const char byte : by_is_commit[false] + by_is_commit[true])
    ASSERT_TRUE(restore->Add({&byte, 1}).ok());
  ASSERT_TRUE(restore->Commit().ok());
  EXPECT_FALSE(EdgesOf(context, *source->archive()).empty());
  EXPECT_EQ(EdgesOf(context, *target->archive()), EdgesOf(context, *source->archive()));
}

}  // namespace
}  // namespace hopgraph

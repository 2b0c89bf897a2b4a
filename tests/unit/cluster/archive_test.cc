#include "cluster/archive.h"

#include <gtest/gtest.h>

#include "cluster/roles.h"
#include "temporary_folder.h"

namespace hopgraph {
namespace {

TEST(ArchiveTest, PassesOverANodeThatIsDamagedOrAway) {
  const TemporaryFolder folder;
  MemoryBudget budget(256 << 20);
  RequestContext context(budget);
  const auto cluster = OpenLocalCluster(folder.path(), budget).value();
  Catalog catalog;
  std::string joined;
  EncodeServerJoined({1, "a:1"}, joined);
  EncodeServerJoined({2, "b:1"}, joined);
  ASSERT_TRUE(catalog.Apply(0, joined).ok());

  const Status damaged = DataLoss("damaged");
  const Status away = Unavailable("away");
  const struct {
    Status first, second, outcome;
  } cases[] = {{damaged, OkStatus(), OkStatus()},
               {away, OkStatus(), OkStatus()},
               {away, damaged, away},
               {damaged, away, away},
               {damaged, damaged, damaged}};
  for (const auto& each : cases) {
    const StorageCalls calls{
        .catalog = catalog,
        .now = cluster->archive()->calls().now,
        .ask_archive = [&](RequestContext&, ServerId server, const SnapshotPoint&,
                           const std::string&) -> StatusOr<std::string> {
          HG_RETURN_IF_ERROR(server == 1 ? each.first : each.second);
          return "";
        }};
    EXPECT_EQ(Archive(*cluster, calls).ReadHistory(context, {}, {}).status(), each.outcome);
  }
}

}  // namespace
}  // namespace hopgraph

// What no endpoint can reach: a removed namespace's data, and a session without its front end.
#include <gmock/gmock.h>

#include "access/access_commands.h"
#include "access/session.h"
#include "cluster/roles.h"
#include "status_matchers.h"
#include "temporary_folder.h"

namespace hopgraph {
namespace {

using Action = AccessRequest::Action;

class AccessTest : public testing::Test {
 protected:
  AccessTest() { EXPECT_TRUE(authenticator_->Refresh().ok()); }

  AccessReply Command(const AccessRequest& request) {
    return Unwrap(RunAccessCommand(context_, *cluster_, nullptr, request));
  }

  // Declares the predicate, and gives it a statement in the default graph and one in a named graph.
  NodeId Fill(RequestContext& context, const std::string& name) {
    const Term node = Unwrap(cluster_->Bind(context, Column::Repeat(OwnedTerm::Name(name), 1)))[0];
    Quads quads;
    quads.Append(node, node, Term::Integer(1));
    quads.Append(node, node, Term::Integer(2), node);
    const SchemaChange change{.predicates = {{.name = name, .id = node.payload}}};
    Unwrap(cluster_->Alter(context, change, WriteSet::Of({}, quads), {}, 0));
    return node.payload;
  }

  static size_t Count(RequestContext& context, Cluster& cluster, NodeId predicate) {
    const auto snapshot = Unwrap(cluster.TakeSnapshot(context));
    size_t count = 0;
    for (const Family family : {Family::kForward, Family::kNamedForward}) {
      const auto reader = Unwrap(snapshot->LocalView(1)->Read(predicate, family));
      for (size_t block = 0; block < reader->block_count(); ++block) {
        count += Unwrap(reader->BlockAt(block))->targets.size();
      }
    }
    return count;
  }

  const TemporaryFolder folder_;
  MemoryBudget budget_{size_t{256} << 20};
  RequestContext context_{budget_};
  const std::unique_ptr<Cluster> cluster_ = Unwrap(OpenLocalCluster(folder_.path(), budget_));
  const std::unique_ptr<Authenticator> authenticator_ = Unwrap(Authenticator::Make(
      *cluster_, budget_, {std::string(Signer::kLeastKeyBytes, 'k'), "secret"}));
};

TEST_F(AccessTest, RemovingANamespaceDeletesItsDataAndNoOther) {
  const Namespace space =
      Command({.action = Action::kAddNamespace, .password = "secret"}).spaces[0];
  RequestContext tenant(budget_, RequestContext::Clock::time_point::max(), space);
  const NodeId theirs = Fill(tenant, "urn:p");
  const NodeId ours = Fill(context_, "urn:p");
  ASSERT_EQ(Count(tenant, *cluster_, theirs), 2);

  Command({Action::kRemoveNamespace, space});
  EXPECT_EQ(Count(tenant, *cluster_, theirs), 0);
  EXPECT_TRUE(cluster_->KnownSchema(space)->empty());
  EXPECT_EQ(Count(context_, *cluster_, ours), 2);
}

TEST_F(AccessTest, ASessionHoldsWhateverItsCallerSkips) {
  const NodeId open = Fill(context_, "urn:open");
  const NodeId closed = Fill(context_, "urn:closed");
  Command({.action = Action::kAddGroup, .groups = {"g"}});
  Command(
      {.action = Action::kGrant, .groups = {"g"}, .rights = "alter", .predicates = {"urn:open"}});
  Command({.action = Action::kAddUser, .user = "u", .groups = {"g"}, .password = "secret"});
  const auto account = Unwrap(authenticator_->KnownAccounts())->Find(kDefaultNamespace, "u");
  Session session(*authenticator_, account->identity, account);
  session.Attach(context_);

  EXPECT_EQ(Count(context_, session, open), 2);
  EXPECT_EQ(Count(context_, session, closed), 0);
  const SchemaChange drop{.dropped_predicates = {"urn:closed"}};
  const ReadSet reads{.schema_epoch = session.KnownSchema(kDefaultNamespace)->epoch()};
  EXPECT_TRUE(absl::IsPermissionDenied(session.Alter(context_, drop, {}, reads, 0).status()));
  EXPECT_TRUE(absl::IsUnauthenticated(Session(*authenticator_).TakeSnapshot(context_).status()));
}

}  // namespace
}  // namespace hopgraph

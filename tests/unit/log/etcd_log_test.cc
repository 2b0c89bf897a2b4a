// The cluster's log, election and trimming, against a real etcd.
#include "log/etcd_log.h"

#include <random>

#include "log/election.h"
#include "log/etcd_keys.h"
#include "log/etcd_process.h"
#include "log/membership.h"
#include "log/read_groups.h"
#include "status_matchers.h"

namespace hopgraph {
namespace {

using namespace std::chrono_literals;
namespace fs = std::filesystem;

constexpr auto kLease = 300ms;
constexpr uint64_t kCapacity = 1 << 20;

std::string Noise(size_t size) {
  std::mt19937 random(size);
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

// Passes each transaction through `intercept`, which stands for the network.
class Intercepted final : public Etcd {
 public:
  explicit Intercepted(Etcd& etcd) : etcd_(etcd) {}

  StatusOr<EtcdResult> Run(const EtcdTxn& txn) override {
    return intercept ? intercept(txn) : etcd_.Run(txn);
  }
  Status Compact(int64_t revision) override { return etcd_.Compact(revision); }
  Status ClearSpaceAlarm() override { return etcd_.ClearSpaceAlarm(); }
  void Watch(const std::string& key, const std::stop_token& stop,
             const std::function<void()>& changed) override {
    etcd_.Watch(key, stop, changed);
  }

  std::function<StatusOr<EtcdResult>(const EtcdTxn&)> intercept;

 private:
  Etcd& etcd_;
};

struct Node {
  Node(Etcd& real, uint64_t token)
      : etcd(real),
        start(Unwrap(JoinLog(etcd, {token, "node"}))),
        log(etcd, start.position, kCapacity, stop.get_token()),
        election(etcd, fmt::format("node {}", token), kLease) {}

  Groups Lead() {
    EXPECT_TRUE(Eventually([&] { return Unwrap(election.Campaign()); }));
    log.set_term(election.term());
    return Unwrap(ReadGroups(log));
  }

  Intercepted etcd;
  std::stop_source stop;
  LogStart start;
  EtcdLog log;
  Election election;
};

class EtcdLogTest : public testing::Test {
 protected:
  EtcdProcess process_;
  Etcd& etcd_ = process_.client();
  Node a_{etcd_, 1};
  Node b_{etcd_, 2};
};

TEST_F(EtcdLogTest, CarriesGroupsOfAnySizeInSmallRecords) {
  a_.Lead();
  Groups groups = {"small", std::string(1 << 20, 'z'), Noise(5 << 20)};
  groups.resize(80, "more");
  for (const std::string& group : groups) ASSERT_OK(a_.log.Append(group));
  EXPECT_TRUE(Unwrap(ReadGroups(b_.log)) == groups);
  const EtcdResult records =
      Unwrap(etcd_.Run({.then = {EtcdTxn::Get(etcd_keys::Record(0), etcd_keys::Record(999))}}));
  EXPECT_GT(records.found[0].size(), 150U);
  for (const EtcdEntry& record : records.found[0]) EXPECT_LE(record.value.size(), kEtcdValueBytes);
}

TEST_F(EtcdLogTest, ASuccessorWaitsOutTheLeaseAndFencesItsPredecessor) {
  a_.Lead();
  ASSERT_OK(a_.log.Append("old"));
  EXPECT_FALSE(Unwrap(b_.election.Campaign()));
  EXPECT_EQ(b_.Lead(), Groups{"old"});
  EXPECT_FALSE(a_.election.InLease());
  EXPECT_TRUE(absl::IsUnavailable(a_.log.Append("late").status()));
  EXPECT_FALSE(Unwrap(a_.election.Renew()));
  EXPECT_EQ(Unwrap(Election::FindSequencer(etcd_)), "node 2");
  ASSERT_OK(b_.log.Append("new"));
  EXPECT_EQ(Unwrap(ReadGroups(a_.log)), Groups{"new"});
  b_.election.Resign();
  EXPECT_TRUE(Unwrap(a_.election.Campaign()));
}

TEST_F(EtcdLogTest, ResendsUntilTheSlotIsDecided) {
  a_.Lead();
  int sent = 0;
  a_.etcd.intercept = [&](const EtcdTxn& txn) -> StatusOr<EtcdResult> {
    if (++sent % 3 == 1) return Unavailable("the request was lost");
    StatusOr<EtcdResult> result = etcd_.Run(txn);
    return sent % 3 == 2 ? Unavailable("the reply was lost") : result;
  };
  const Groups groups = {"once", Noise(400'000)};
  for (const std::string& group : groups) ASSERT_OK(a_.log.Append(group));
  EXPECT_EQ(sent, 9);
  EXPECT_TRUE(Unwrap(ReadGroups(b_.log)) == groups);
}

TEST_F(EtcdLogTest, LearnsThatALostReplyWasASuccessEvenAfterATakeover) {
  a_.Lead();
  a_.etcd.intercept = [&](const EtcdTxn& txn) -> StatusOr<EtcdResult> {
    StatusOr<EtcdResult> result = etcd_.Run(txn);
    if (!result->succeeded) return result;
    EXPECT_EQ(b_.Lead(), Groups{"landed"});
    EXPECT_OK(b_.log.Append("fence"));
    return Unavailable("the reply was lost");
  };
  EXPECT_OK(a_.log.Append("landed"));
}

TEST_F(EtcdLogTest, NeverDeniesARecordThatWasTrimmedWhileItsWriterWasAway) {
  a_.Lead();
  a_.etcd.intercept = [&](const EtcdTxn& txn) -> StatusOr<EtcdResult> {
    StatusOr<EtcdResult> result = etcd_.Run(txn);
    if (!result->succeeded) return result;
    EXPECT_EQ(b_.Lead(), Groups{"landed"});
    const LogPosition end = Unwrap(b_.log.Append("fence"));
    EXPECT_OK(DropMember(etcd_, 1));
    EXPECT_OK(ReportMember(etcd_, {2, "node", end}));
    EXPECT_OK(TrimLog(etcd_, Unwrap(SurveyLog(etcd_, end)), end, "checkpoint"));
    return Unavailable("the reply was lost");
  };
  EXPECT_TRUE(absl::IsUnknown(a_.log.Append("landed").status()));
}

TEST_F(EtcdLogTest, NeverDeniesARecordThatARewoundEtcdLacks) {
  a_.Lead();
  const LogPosition backed_up = Unwrap(a_.log.Append("backed up"));
  const LogPosition lost = Unwrap(a_.log.Append("lost"));
  a_.etcd.intercept = [&](const EtcdTxn& txn) -> StatusOr<EtcdResult> {
    StatusOr<EtcdResult> result = etcd_.Run(txn);
    if (!result->succeeded) return result;
    EXPECT_OK(etcd_.Run(
        {.then = {EtcdTxn::Put(etcd_keys::kHead, EncodePosition(backed_up)),
                  EtcdTxn::Erase(etcd_keys::Record(lost.index), etcd_keys::Record(99))}}));
    return Unavailable("the reply was lost");
  };
  EXPECT_TRUE(absl::IsUnknown(a_.log.Append("landed").status()));
}

TEST_F(EtcdLogTest, DeniesALostRequestOnceItsTermIsOver) {
  a_.Lead();
  bool lost = false;
  a_.etcd.intercept = [&](const EtcdTxn& txn) -> StatusOr<EtcdResult> {
    if (std::exchange(lost, true)) return etcd_.Run(txn);
    b_.Lead();
    return Unavailable("the request was lost");
  };
  EXPECT_TRUE(absl::IsUnavailable(a_.log.Append("never").status()));
}

TEST_F(EtcdLogTest, DropsAnUnfinishedGroupAtTheNextFence) {
  a_.Lead();
  a_.etcd.intercept = [&](const EtcdTxn& txn) -> StatusOr<EtcdResult> {
    EXPECT_OK(etcd_.Run(txn));
    a_.stop.request_stop();
    return Unavailable("the reply was lost");
  };
  EXPECT_TRUE(absl::IsUnknown(a_.log.Append(Noise(400'000)).status()));
  EXPECT_EQ(b_.Lead(), Groups{});
  EXPECT_EQ(Unwrap(b_.log.Append("fence")).index, 5U);
  Node reader(etcd_, 3);
  EXPECT_EQ(Unwrap(ReadGroups(reader.log)), Groups{"fence"});
}

TEST_F(EtcdLogTest, TrimsWhatAllHoldAndStartsLateJoinersFromTheCheckpoint) {
  a_.Lead();
  const LogPosition first = Unwrap(a_.log.Append(Noise(kCapacity)));
  const LogPosition second = Unwrap(a_.log.Append("second"));
  ASSERT_OK(a_.log.Append("third"));
  EXPECT_EQ(a_.log.Room(), 0U);
  ASSERT_OK(ReportMember(etcd_, {1, "node", second}));
  EXPECT_EQ(Unwrap(SurveyLog(etcd_, second)).Floor().index, 0U);
  ASSERT_OK(ReportMember(etcd_, {2, "node", first}));
  const std::string checkpoint = Noise(200'000);
  ASSERT_OK(TrimLog(etcd_, Unwrap(SurveyLog(etcd_, second)), second, checkpoint));
  a_.log.NoteTrimmed(Unwrap(SurveyLog(etcd_, second)).trimmed);
  EXPECT_GT(a_.log.Room(), kCapacity - 100);

  EtcdLog resumed(etcd_, first, kCapacity, {});
  EXPECT_EQ(Unwrap(ReadGroups(resumed)), (Groups{"second", "third"}));
  EXPECT_TRUE(absl::IsDataLoss(ReadGroups(b_.log).status())) << "it claimed more than it held";
  Node late(etcd_, 3);
  EXPECT_TRUE(late.start.checkpoint == checkpoint);
  EXPECT_EQ(Unwrap(ReadGroups(late.log)), Groups{"third"});
}

TEST_F(EtcdLogTest, DoesNotTrimPastANodeThatHasJustJoined) {
  a_.Lead();
  const LogPosition end = Unwrap(a_.log.Append("kept"));
  for (const uint64_t token : {1, 2}) ASSERT_OK(ReportMember(etcd_, {token, "node", end}));
  const LogSurvey survey = Unwrap(SurveyLog(etcd_, end));
  Node late(etcd_, 3);
  ASSERT_OK(TrimLog(etcd_, survey, end, "checkpoint"));
  EXPECT_EQ(Unwrap(ReadGroups(late.log)), Groups{"kept"});
}

TEST_F(EtcdLogTest, NoticesThatEtcdWasRewoundOrEmptied) {
  const auto complaint = [&] { return std::string(Message(ReadGroups(b_.log).status())); };
  a_.Lead();
  ASSERT_OK(a_.log.Append("backed up"));
  const TemporaryFolder backup;
  fs::copy(process_.data(), backup.path(), fs::copy_options::recursive);
  ASSERT_OK(a_.log.Append("lost"));
  ASSERT_OK(ReadGroups(b_.log));

  process_.Kill();
  EXPECT_TRUE(absl::IsUnavailable(ReadGroups(b_.log).status()));
  fs::remove_all(process_.data());
  fs::copy(backup.path(), process_.data(), fs::copy_options::recursive);
  process_.Start();
  EXPECT_TRUE(complaint().starts_with("etcd was rewound")) << complaint();
  EXPECT_TRUE(absl::IsUnavailable(a_.log.Append("refused").status()));
  Node other(etcd_, 3);
  other.Lead();
  for (const char* group : {"other", "history"}) ASSERT_OK(other.log.Append(group));
  EXPECT_TRUE(complaint().starts_with("etcd was rewound")) << complaint();

  process_.Kill();
  fs::remove_all(process_.data());
  process_.Start();
  EXPECT_TRUE(complaint().starts_with("etcd was emptied")) << complaint();
  const Node founder(etcd_, 4);
  EXPECT_TRUE(complaint().starts_with("etcd holds the log of another")) << complaint();
}

TEST(EtcdTest, ClearsTheSpaceAlarm) {
  const EtcdProcess process(2 << 20);
  Etcd& etcd = process.client();
  const EtcdTxn overwrite{.then = {EtcdTxn::Put("key", Noise(200'000))}};
  ASSERT_TRUE(Eventually([&] { return !etcd.Run(overwrite).ok(); }));
  ASSERT_OK(etcd.ClearSpaceAlarm());
  EXPECT_OK(etcd.Run(overwrite));
}

TEST(EtcdTest, TurnsToAnotherMember) {
  const EtcdProcess process;
  EtcdProcess dead;
  dead.Kill();
  const auto etcd = Unwrap(Etcd::Make({dead.address(), process.address()}));
  const EtcdTxn get{.then = {EtcdTxn::Get("key")}};
  EXPECT_TRUE(absl::IsUnavailable(etcd->Run(get).status()));
  EXPECT_TRUE(Eventually([&] { return etcd->Run(get).ok(); }));
}

}  // namespace
}  // namespace hopgraph

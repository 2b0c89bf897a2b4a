#include "log/pace.h"

#include <gtest/gtest.h>

namespace hopgraph {
namespace {

using namespace std::chrono_literals;

TEST(PaceTest, OnlyLastingSlownessBesideAQuickAndCurrentMemberCounts) {
  const LogMember quick{.durable = {.index = 8}, .round_trip = 2ms, .reported_revision = 8};
  const auto with = [&](auto field, auto value) {
    LogMember member = quick;
    member.*field = value;
    return member;
  };
  const struct {
    const char* name;
    std::vector<int> milliseconds;
    LogMember other;
    bool outpaced;
  } cases[] = {
      {"slow", std::vector(8, 100), quick, true},
      {"not for long", std::vector(7, 100), quick, false},
      {"once quick", {100, 100, 100, 2, 100, 100, 100, 100}, quick, false},
      {"too little to gain", std::vector(8, 30), quick, false},
      {"etcd is slow", std::vector(8, 100), with(&LogMember::round_trip, 60ms), false},
      {"unmeasured", std::vector(8, 100), with(&LogMember::round_trip, 0ms), false},
      {"an old report", std::vector(8, 100), with(&LogMember::reported_revision, 3), false},
      {"behind", std::vector(8, 100), with(&LogMember::durable, LogPosition()), false},
  };
  for (const auto& c : cases) {
    LogPace pace;
    LogSurvey survey{.members = {c.other}};
    for (const int milliseconds : c.milliseconds) {
      survey.head.index = ++survey.revision;
      pace.Note(survey, std::chrono::milliseconds(milliseconds));
    }
    EXPECT_EQ(pace.IsOutpaced(survey), c.outpaced) << c.name;
  }
}

}  // namespace
}  // namespace hopgraph

#include "base/parallel.h"

#include <gtest/gtest.h>

#include <future>
#include <thread>
#include <vector>

namespace hopgraph {
namespace {

// Returns once another thread has begun `task`.
void RunElsewhere(TaskGroup& group, const std::function<Status()>& task) {
  const auto begun = std::make_shared<std::promise<void>>();
  while (!group.TryRun([begun, task] {
    begun->set_value();
    return task();
  })) {
    std::this_thread::yield();
  }
  begun->get_future().wait();
}

TEST(ParallelTest, NestedLoopsOnManyThreadsVisitEachIndexOnce) {
  constexpr size_t kSide = 20;
  const auto loop = [] {
    for (int round = 0; round < 50; ++round) {
      std::vector<int> visits(kSide * kSide);
      const Status status = ParallelFor(kSide, [&](size_t outer) {
        return ParallelFor(kSide, [&](size_t inner) {
          ++visits[outer * kSide + inner];
          return OkStatus();
        });
      });
      ASSERT_TRUE(status.ok());
      ASSERT_EQ(visits, std::vector<int>(kSide * kSide, 1));
    }
  };
  const std::jthread threads[] = {std::jthread(loop), std::jthread(loop), std::jthread(loop)};
}

TEST(ParallelTest, AWaitingThreadTakesOnlyTheTasksThatItWaitsFor) {
  if (CoreCount() == 1) GTEST_SKIP() << "there is no helper";
  std::promise<void> release;
  const std::shared_future<void> released = release.get_future();
  TaskGroup blockers;
  for (size_t i = 2; i < CoreCount(); ++i) {
    RunElsewhere(blockers, [&] {
      released.wait();
      return OkStatus();
    });
  }
  TaskGroup outer;
  TaskGroup unrelated;
  std::thread::id inner_thread;
  RunElsewhere(outer, [&] {
    while (!TaskGroup::HelperIdle()) std::this_thread::yield();
    EXPECT_FALSE(unrelated.TryRun([] { return OkStatus(); }));
    TaskGroup inner;
    RunElsewhere(inner, [&] {
      inner_thread = std::this_thread::get_id();
      return NotFound("inner");
    });
    return inner.Wait();
  });
  EXPECT_EQ(outer.Wait(), NotFound("inner"));
  EXPECT_EQ(inner_thread, std::this_thread::get_id());
  release.set_value();
}

}  // namespace
}  // namespace hopgraph

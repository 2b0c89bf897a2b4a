#include "server/event_loop.h"

#include <grpcpp/alarm.h>
#include <grpcpp/completion_queue.h>
#include <gtest/gtest.h>

#include <array>
#include <latch>

namespace hopgraph {
namespace {

// Each handler waits for all the others, so the test ends only if every one was relieved.
TEST(EventLoopTest, AHandlerThatBlocksHoldsUpNoOther) {
  constexpr int kEvents = 40;
  for (const bool hands_over : {false, true}) {
    grpc::CompletionQueue queue;
    std::latch arrived(kEvents);
    std::atomic<int> handled = 0;
    std::array<grpc::Alarm, kEvents> alarms;
    std::atomic<EventLoop*> running = nullptr;
    EventLoop::Event event = [&](bool ok) {
      EXPECT_TRUE(ok && (!hands_over || running.load()->HandOver().ok()));
      arrived.arrive_and_wait();
      ++handled;
    };
    {
      EventLoop loop(queue);
      running = &loop;
      for (grpc::Alarm& alarm : alarms) alarm.Set(&queue, std::chrono::system_clock::now(), &event);
      arrived.wait();
    }
    EXPECT_EQ(handled, kEvents);
  }
}

}  // namespace
}  // namespace hopgraph

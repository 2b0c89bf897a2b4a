// Includes gRPC: for this folder's .cc files only.
#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <memory>
#include <string>

#include "proto/internode.grpc.pb.h"

namespace hopgraph {

// The caller's end of a stream that carries one call after another. It makes progress only within
// Step, on the caller's thread. Only Cancel is thread-safe.
class Line {
 public:
  using Clock = std::chrono::steady_clock;

  // Lines that are made `beside` each other can be waited for together. It may be null.
  Line(const std::shared_ptr<grpc::Channel>& channel, const Line* beside);
  Line(const Line&) = delete;
  Line& operator=(const Line&) = delete;
  ~Line();

  // Starts a call, on a line that is new or reusable.
  void Send(const internode::Request& request);
  // Handles one event of this line or of one beside it. Returns false if none came by `until`.
  bool Step(Clock::time_point until);
  // Breaks the line, which stops the work on the other end.
  void Cancel();

  // Whether the call's outcome has arrived.
  bool answered() const { return answered_; }
  // Whether it has been answered or the line has broken.
  bool ended() const { return finished_ || (answered_ && !writing_); }
  bool reusable() const;
  // Whether it has broken without being cancelled.
  bool lost() const { return finished_ && !spent_; }
  // Those that have arrived and have not been taken.
  std::deque<internode::Reply>& replies() { return replies_; }
  // Why the line has broken.
  std::string fault() const;

 private:
  struct Event {
    Line* line;
    void (Line::*handle)(bool ok);
  };

  void StartRead();
  void OnWritten(bool ok);
  void OnRead(bool ok);
  void FinishIfClosed();
  void OnFinished(bool ok);

  const std::shared_ptr<grpc::CompletionQueue> queue_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientAsyncReaderWriter<internode::Request, internode::Reply>> stream_;
  Event written_{this, &Line::OnWritten};
  Event read_{this, &Line::OnRead};
  Event closed_{this, &Line::OnFinished};
  internode::Reply incoming_;
  std::deque<internode::Reply> replies_;
  grpc::Status status_;
  bool writing_ = false;
  bool reading_ = false;
  bool finishing_ = false;
  bool finished_ = false;
  bool answered_ = false;
  std::atomic<bool> spent_ = false;  // It was cancelled or hung up.
};

gpr_timespec GrpcTime(Line::Clock::time_point time);

}  // namespace hopgraph

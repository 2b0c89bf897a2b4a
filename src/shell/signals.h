#pragma once

#include <csignal>
#include <thread>

#include "base/descriptor.h"
#include "base/request_context.h"

namespace hopgraph::shell {

// Keeps SIGINT, SIGWINCH and SIGCONT from every thread, to be read from a descriptor instead. Made
// before any thread.
class TerminalSignals {
 public:
  TerminalSignals();

  // Waits until `descriptor` can be read and returns 0, or returns a signal that has come.
  int Await(int descriptor) const;
  // Forgets those that have come, which were meant for a program that has since ended.
  void Discard() const;

 private:
  Descriptor signals_;
};

// While it lives, Ctrl-C cancels a request.
class CancelOnInterrupt {
 public:
  CancelOnInterrupt(const TerminalSignals& signals, RequestContext& context);
  ~CancelOnInterrupt();

 private:
  const Descriptor ended_;
  std::jthread watcher_;
};

}  // namespace hopgraph::shell

#include "shell/signals.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>

#include <array>

namespace hopgraph::shell {
namespace {

// Returns 0 if none has come.
int TakeSignal(const Descriptor& signals) {
  signalfd_siginfo signal{};
  return read(signals.get(), &signal, sizeof signal) > 0 ? static_cast<int>(signal.ssi_signo) : 0;
}

}  // namespace

TerminalSignals::TerminalSignals() {
  sigset_t held;
  sigemptyset(&held);
  for (const int signal : {SIGINT, SIGWINCH, SIGCONT}) sigaddset(&held, signal);
  pthread_sigmask(SIG_BLOCK, &held, nullptr);
  signals_ = Descriptor(signalfd(-1, &held, SFD_CLOEXEC | SFD_NONBLOCK));
}

int TerminalSignals::Await(int descriptor) const {
  while (true) {
    std::array awaited = {pollfd{signals_.get(), POLLIN}, pollfd{descriptor, POLLIN}};
    poll(awaited.data(), awaited.size(), -1);
    if (const int signal = awaited[0].revents != 0 ? TakeSignal(signals_) : 0) return signal;
    if (awaited[1].revents != 0) return 0;
  }
}

void TerminalSignals::Discard() const {
  while (TakeSignal(signals_) != 0) {
  }
}

CancelOnInterrupt::CancelOnInterrupt(const TerminalSignals& signals, RequestContext& context)
    : ended_(eventfd(0, EFD_CLOEXEC)) {
  if (!ended_.valid()) return;
  watcher_ = std::jthread([this, &signals, &context] {
    while (const int signal = signals.Await(ended_.get())) {
      if (signal == SIGINT) context.Cancel();
    }
  });
}

CancelOnInterrupt::~CancelOnInterrupt() { eventfd_write(ended_.get(), 1); }

}  // namespace hopgraph::shell

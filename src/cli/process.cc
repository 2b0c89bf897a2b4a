#include "cli/process.h"

#include <pthread.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <string>

#include "monitor/logging.h"

namespace hopgraph {
namespace {

// Parsers and plans recurse as deep as their nesting limits allow, on any thread.
constexpr size_t kStackBytes = size_t{HOPGRAPH_STACK_MIB} << 20;

size_t TightestLimit(const std::filesystem::path& root, std::filesystem::path group,
                     const char* file, size_t limit) {
  for (;; group = group.parent_path()) {
    if (size_t bytes = 0; std::ifstream(root / group / file) >> bytes)
      limit = std::min(limit, bytes);
    if (group.empty()) return limit;
  }
}

sigset_t ShutdownSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  return signals;
}

}  // namespace

size_t UsableMemory() {
  auto bytes = static_cast<size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const std::string group = line.substr(line.find('/') + 1);
    if (line.starts_with("0::")) {
      bytes = TightestLimit("/sys/fs/cgroup", group, "memory.max", bytes);
    } else if (line.find(":memory:") != std::string::npos) {
      bytes = TightestLimit("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes", bytes);
    }
  }
  return bytes;
}

void PrepareProcess() {
  StartLogging({.level = LogLevel::kWarning});

  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);

  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
}

ShutdownSignal::ShutdownSignal() {
  const sigset_t signals = ShutdownSignals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
}

bool ShutdownSignal::Wait(std::chrono::seconds time) {
  const sigset_t signals = ShutdownSignals();
  const timespec timeout{.tv_sec = time.count()};
  if (sigtimedwait(&signals, nullptr, &timeout) < 0) return false;
  spdlog::info("shutting down");
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  return true;
}

}  // namespace hopgraph

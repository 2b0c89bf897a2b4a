#include <absl/synchronization/mutex.h>

#include "cli/command_line.h"
#include "shell/shell.h"

int main(int argc, char** argv) {
  // Debian's Abseil would track the order of gRPC's locks, under one lock of its own.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  return hopgraph::RunCommandLine(argc, argv, hopgraph::shell::RunShell);
}

// The process and the machine that it runs on.
#pragma once

#include <chrono>
#include <cstddef>

namespace hopgraph {

// The machine's memory, or the tightest limit among this process's cgroups if that is less.
size_t UsableMemory();

// Sets up logging, thread stacks and the limit on open files. Called once, before any thread.
void PrepareProcess();

// Holds SIGTERM and SIGINT back for Wait. Made before any thread.
class ShutdownSignal {
 public:
  ShutdownSignal();
  // True if one has come. A second one then ends the process at once.
  bool Wait(std::chrono::seconds time);
};

}  // namespace hopgraph

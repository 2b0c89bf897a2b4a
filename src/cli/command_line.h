#pragma once

#include "base/status.h"

namespace hopgraph {

struct ShellCommand;

// Runs the subcommand that the arguments name, and returns the exit status.
int RunCommandLine(int argc, char** argv, Status (*run_shell)(const ShellCommand&));

}  // namespace hopgraph

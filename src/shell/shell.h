#pragma once

#include "base/status.h"

namespace hopgraph {
struct ShellCommand;
}

namespace hopgraph::shell {

// `hopgraph shell`, which docs/shell.md describes. No other thread may have started before it.
Status RunShell(const ShellCommand& command);

}  // namespace hopgraph::shell

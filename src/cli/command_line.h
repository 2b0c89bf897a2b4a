#pragma once

namespace hopgraph {

// Runs the `hopgraph` program and returns its exit status.
int RunCommandLine(int argc, char** argv);

}  // namespace hopgraph

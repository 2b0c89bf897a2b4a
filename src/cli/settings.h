// A server's options from the environment and from a file, as docs/operations.md describes them.
#pragma once

namespace CLI {  // NOLINT(readability-identifier-naming): the library's.
class App;
}  // namespace CLI

namespace hopgraph {

// Adds --config, and makes each option of `command` that the arguments leave out take the value of
// its HOPGRAPH_ variable, or else of its key in that file. Comes before the command's other
// options.
void AddSettings(CLI::App& command);

}  // namespace hopgraph

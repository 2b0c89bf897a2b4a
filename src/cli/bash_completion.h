#pragma once

#include <string>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace hopgraph {

// A bash script that completes the commands and options of `app`, and their values.
std::string BashCompletion(const CLI::App& app);

}  // namespace hopgraph

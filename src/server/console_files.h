#pragma once

#include <span>
#include <string_view>

namespace hopgraph {

// Every path but "/" holds a hash of its file.
struct ConsoleFile {
  std::string_view path;
  std::string_view type;
  std::string_view bytes;
};

// The web console's bundle, or nothing if the build leaves it out. The target hopgraph::console
// defines this, so that only the program links again when the console changes.
std::span<const ConsoleFile> ConsoleFiles();

}  // namespace hopgraph

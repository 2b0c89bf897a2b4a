// Stands for the bundle in a build without the console.
#include "server/console_files.h"

std::span<const hopgraph::ConsoleFile> hopgraph::ConsoleFiles() { return {}; }

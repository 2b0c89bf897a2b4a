#include "cli/command_line.h"
#include "shell/shell.h"

int main(int argc, char** argv) {
  return hopgraph::RunCommandLine(argc, argv, hopgraph::shell::RunShell);
}

// The options and commands of docs/security.md.
#pragma once

#include <functional>

#include "cli/commands.h"

namespace CLI {  // NOLINT(readability-identifier-naming): the library's.
class App;
}  // namespace CLI

namespace hopgraph {

void AddClientOptions(CLI::App& app, ClientOptions& options);
void AddNodeOptions(CLI::App& app, TlsFiles& files);
void AddServerSecurity(CLI::App& app, ServeCommand& command);
void AddInsecure(CLI::App& app, bool& insecure, const std::string& description);

// Makes `run` the subcommand of `hopgraph access`, if one is chosen.
void AddAccessCommands(CLI::App& app, std::function<Status()>& run);

}  // namespace hopgraph

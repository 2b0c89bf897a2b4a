#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/status.h"

namespace hopgraph::shell {

class Session;

struct BackslashCommand {
  std::string_view name;  // Without the backslash, as is the alias.
  std::string_view alias;
  std::string_view argument;  // As the help shows it. Empty if it takes none.
  std::string_view description;
  Status (*run)(Session& session, std::string_view argument);
  std::string_view choices;  // The words that complete the argument, parted by spaces.
};

std::span<const BackslashCommand> BackslashCommands();
// By its name or alias. Null if there is none.
const BackslashCommand* FindBackslashCommand(std::string_view name);

// The path that a FILE stands for: it may be in quotes, and begin with "~/".
std::string PathOfArgument(std::string_view argument);

// Runs a line such as "\timing off".
Status RunBackslashCommand(Session& session, std::string_view line);

}  // namespace hopgraph::shell

#include "cli/bash_completion.h"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

namespace hopgraph {
namespace {

constexpr std::string_view kCompletionScript =
    R"script(# bash completion for hopgraph, as 'hopgraph completion' writes it.

# Sets what the command $1 takes.
_hopgraph_describe() {{
  commands='' options='' operand='' values=()
  case $1 in
{}  esac
}}

_hopgraph() {{
  local current=$2 previous=$3 path=hopgraph commands options operand kind word last=''
  local -A values
  _hopgraph_describe "$path"
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    if [[ " $commands " == *" $word "* && ! ${{values[${{last:-.}}]+set}} ]]; then
      path+=" $word"
      _hopgraph_describe "$path"
    fi
    [[ $word == = ]] || last=$word
  done
  [[ $previous == = ]] && previous=$last
  if [[ ${{values[${{previous:-.}}]+set}} ]]; then
    kind=${{values[$previous]}}
  elif [[ $current == -* ]]; then
    kind=$options
  else
    kind=${{commands:-${{operand:-$options}}}}
  fi
  case $kind in
    FILE | DIR)
      compopt -o filenames 2>/dev/null
      [[ $kind == DIR ]] && kind=-d || kind=-f
      mapfile -t COMPREPLY < <(compgen "$kind" -- "$current")
      ;;
    *) mapfile -t COMPREPLY < <(compgen -W "$kind" -- "$current") ;;
  esac
}}

complete -F _hopgraph hopgraph
)script";

struct Completions {
  std::string options;
  std::string operand;  // FILE, if one is taken.
  std::string values;   // For each option that takes one: FILE, DIR, its choices or nothing.
};

std::string KindOfValue(const CLI::Option& option) {
  const std::string type = option.get_type_name();
  for (const char* path : {"FILE", "DIR"}) {
    if (type.starts_with(path)) return path;
  }
  const size_t open = type.find('{');
  if (open == std::string::npos) return "";
  std::string choices = type.substr(open + 1, type.find('}') - open - 1);
  std::ranges::replace(choices, ',', ' ');
  return choices;
}

// A group of options is a subcommand without a name.
void GatherOptions(const CLI::App& app, Completions& found) {
  for (const CLI::Option* option : app.get_options()) {
    if (option->get_group().empty()) continue;  // Hidden.
    if (option->get_positional() && option->get_name(true) == "FILE") found.operand = "FILE";
    for (const std::string& name : option->get_lnames()) {
      const std::string word = "--" + name + ' ';
      if (found.options.find(word) != std::string::npos) continue;
      found.options += word;
      if (option->get_items_expected_max() == 0) continue;
      found.values += fmt::format("[--{}]='{}' ", name, KindOfValue(*option));
    }
  }
  for (const CLI::App* group : app.get_subcommands({})) {
    if (group->get_name().empty()) GatherOptions(*group, found);
  }
}

std::string CasesOf(const CLI::App& app, const std::string& path, const Completions& outer) {
  Completions own = app.get_fallthrough() ? outer : Completions();
  GatherOptions(app, own);
  std::string commands;
  std::string inner_cases;
  for (const CLI::App* command : app.get_subcommands({})) {
    if (command->get_name().empty()) continue;
    commands += command->get_name() + ' ';
    inner_cases += CasesOf(*command, path + ' ' + command->get_name(), own);
  }
  return fmt::format(
      "    '{}')\n      commands='{}' operand='{}'\n      options='{}'\n      values=({}) ;;\n{}",
      path, commands, own.operand, own.options, own.values, inner_cases);
}

}  // namespace

std::string BashCompletion(const CLI::App& app) {
  return fmt::format(kCompletionScript, CasesOf(app, app.get_name(), {}));
}

}  // namespace hopgraph

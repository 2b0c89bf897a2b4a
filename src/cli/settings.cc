// CLI11 has readers of its own, but they let a file override the environment, cut a quoted value at
// its '#', stumble over a byte order mark and name no line. So they are left unused, and the values
// join the options here, to pass the same checks as arguments.
#include "cli/settings.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <toml++/toml.h>
#include <unistd.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <cstdlib>
#include <fstream>
#include <numeric>

#include "base/text.h"

namespace hopgraph {
namespace {

constexpr std::string_view kVariablePrefix = "HOPGRAPH_";

using OptionsByKey = std::map<std::string, CLI::Option*>;

[[noreturn]] void RefuseSetting(std::string_view place, std::string_view cause) {
  throw CLI::ConfigError(fmt::format("{}: {}", place, cause));
}

std::string VariableOf(std::string_view key) {
  std::string name = fmt::format("{}{}", kVariablePrefix, key);
  std::ranges::replace(name, '-', '_');
  absl::AsciiStrToUpper(&name);
  return name;
}

OptionsByKey SettingsOf(CLI::App& command) {
  OptionsByKey options;
  for (CLI::Option* option : command.get_options()) {
    const bool hidden = option->get_group().empty();
    if (option != command.get_help_ptr() && !hidden && !option->get_lnames().empty()) {
      options[option->get_lnames().front()] = option;
    }
  }
  return options;
}

// The letters that must be added, dropped, changed or swapped.
size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<size_t> above = row;
  for (size_t i = 1; i <= a.size(); ++i) {
    const std::vector<size_t> two_above = std::exchange(above, row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (a[i - 1] != b[j - 1])});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], two_above[j - 2] + 1);
      }
    }
  }
  return row.back();
}

// The key whose variable `variable` looks like a slip for, or empty.
std::string KeyLike(std::string_view variable, const OptionsByKey& options) {
  std::string nearest;
  size_t least = SIZE_MAX;
  for (const auto& [key, option] : options) {
    const size_t distance = EditDistance(variable, VariableOf(key));
    if (distance <= (key.size() < 6 ? 1 : 2) && distance < least) {
      nearest = key;
      least = distance;
    }
  }
  return nearest;
}

void SetOption(CLI::Option& option, const std::vector<std::string>& values,
               std::string_view place) {
  if (option.count() > 0 || values.empty()) return;
  const bool is_flag = option.get_expected_min() == 0;
  for (const std::string& value : values) {
    // As from a variable that is not set, which must not turn a protection off.
    if (value.empty()) RefuseSetting(place, "the value is empty");
    if (is_flag && value != "true" && value != "false" && value != "1" && value != "0") {
      RefuseSetting(place, fmt::format("{} is true or false", option.get_name()));
    }
  }
  try {
    option.add_result(values)->run_callback();
  } catch (const CLI::Error& error) {
    RefuseSetting(place, error.what());
  }
}

// Other programs own variables with our prefix too, as Kubernetes does for a service named
// hopgraph, and several commands may share an environment. So only a near miss is an error.
void RefuseMistypedVariables(CLI::App& command, const OptionsByKey& options) {
  std::set<std::string> known;
  for (CLI::App* each : command.get_parent()->get_subcommands({})) {
    for (const auto& [key, option] : SettingsOf(*each)) known.insert(VariableOf(key));
  }
  for (char** entry = environ; *entry != nullptr; ++entry) {
    std::string_view rest = *entry;
    const std::string name(TakeUntil(rest, '='));
    if (!name.starts_with(kVariablePrefix) || known.contains(name)) continue;
    const std::string like = KeyLike(VariableOf(name.substr(kVariablePrefix.size())), options);
    if (!like.empty()) {
      RefuseSetting(name, fmt::format("no such setting; did you mean {}?", VariableOf(like)));
    }
  }
}

std::string PlaceIn(const std::string& path, const toml::source_region& region) {
  return fmt::format("{}, line {}", path, region.begin.line);
}

toml::table ReadSettingsFile(const std::string& path) {
  constexpr size_t kMostBytes = 1 << 20;
  std::string text(kMostBytes + 1, '\0');
  std::ifstream file(path, std::ios::binary);
  file.read(text.data(), std::ssize(text));
  if (!file.is_open() || file.bad()) RefuseSetting(path, std::generic_category().message(errno));
  text.resize(file.gcount());
  if (text.size() > kMostBytes) RefuseSetting(path, "the file is larger than 1 MiB");
  if (text.find('\0') != std::string::npos) RefuseSetting(path, "the file is not in UTF-8");
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    RefuseSetting(PlaceIn(path, error.source()),
                  fmt::format("{} (the file is TOML, so text needs quotes)", error.description()));
  }
}

std::string SettingText(const toml::node& value, std::string_view place) {
  if (const auto* text = value.as_string()) return text->get();
  if (const auto* number = value.as_integer()) return std::to_string(number->get());
  if (const auto* number = value.as_floating_point()) return fmt::format("{}", number->get());
  if (const auto* flag = value.as_boolean()) return flag->get() ? "true" : "false";
  RefuseSetting(place, "a value is text in quotes, a number, true, false or a list of these");
}

void ApplySettingsFile(const std::string& path, const std::string& command,
                       const OptionsByKey& options) {
  for (const auto& [name, value] : ReadSettingsFile(path)) {
    const std::string key(name.str());
    const std::string place = PlaceIn(path, name.source());
    if (value.is_table()) RefuseSetting(place, "the file has no sections, only KEY = VALUE");
    const auto found = options.find(key);
    if (found == options.end()) {
      const std::string like = KeyLike(VariableOf(key), options);
      RefuseSetting(place, fmt::format("'hopgraph {}' has no setting '{}'{}", command, key,
                                       like.empty() ? "" : "; did you mean '" + like + "'?"));
    }
    std::vector<std::string> values;
    if (const toml::array* list = value.as_array()) {
      for (const toml::node& each : *list) values.push_back(SettingText(each, place));
    } else {
      values.push_back(SettingText(value, place));
    }
    SetOption(*found->second, values, place);
  }
}

void ApplySettings(CLI::App& command) {
  OptionsByKey options = SettingsOf(command);
  RefuseMistypedVariables(command, options);
  for (const auto& [key, option] : options) {
    const std::string variable = VariableOf(key);
    if (const char* value = std::getenv(variable.c_str())) SetOption(*option, {value}, variable);
  }
  const CLI::Option& file = *options.extract("config").mapped();
  if (file.count() == 0) return;
  if (file.results().back().empty()) RefuseSetting("--config", "the value is empty");
  ApplySettingsFile(file.results().back(), command.get_name(), options);
}

}  // namespace

void AddSettings(CLI::App& command) {
  // Options act in the order of their definition, so this hidden one acts first, once the arguments
  // have been read and before any option is missed.
  const auto apply = [&command](const std::string& /*unused*/) {
    if (command.parsed() && command.get_help_ptr()->count() == 0) ApplySettings(command);
  };
  command.add_option_function<std::string>("--apply-settings", apply)->group("")->force_callback();
  command.add_option("--config")->description("A TOML file of these options")->type_name("FILE");
  command.footer("Each option can also be a variable: HOPGRAPH_LOG_LEVEL stands for --log-level.");
}

}  // namespace hopgraph

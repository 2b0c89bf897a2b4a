// The kinds of value that options take: how each is read and checked.
#pragma once

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace hopgraph {

// Returns what is wrong with `text`, as CLI11's checks do.
std::string CheckNotEmpty(const std::string& text);
// Rewrites a size such as 1.5G or 512MiB as bytes, or returns what is wrong with it.
std::string SizeToBytes(std::string& text);

void AddSeconds(CLI::App& app, const std::string& name, double& seconds,
                const std::string& description);
void AddDuration(CLI::App& app, const std::string& name, std::chrono::milliseconds& duration,
                 double least_seconds, const std::string& description);

enum class FreeSide : uint8_t { kName, kValue };
// An option that may be repeated, and that gives `add` both sides of each '='. Only one of the
// sides may hold more.
CLI::Option* AddPairs(CLI::App& app, const std::string& name, const std::string& shape,
                      const std::string& description,
                      const std::function<void(std::string, std::string)>& add,
                      FreeSide free_side = FreeSide::kValue);

// An option that may be repeated but never swallows the arguments after its value.
template <class T>
CLI::Option* AddList(CLI::App& app, const std::string& name, std::vector<T>& values,
                     const std::string& description) {
  return app.add_option(name, values, description)->delimiter(',')->allow_extra_args(false);
}

// The values of `Enum` are in the order of `names`.
template <class Enum>
void AddChoice(CLI::App& app, const std::string& name, Enum& value,
               const std::vector<std::string>& names, const std::string& description) {
  const auto set = [&value, names](const std::string& chosen) {
    value = static_cast<Enum>(std::ranges::find(names, chosen) - names.begin());
  };
  app.add_option_function<std::string>(name, set, description)
      ->check(CLI::IsMember(names))
      ->default_str(names[static_cast<size_t>(value)]);
}

}  // namespace hopgraph

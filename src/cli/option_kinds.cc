#include "cli/option_kinds.h"

#include <fmt/core.h>

#include <cmath>

#include "base/text.h"

namespace hopgraph {

std::string CheckNotEmpty(const std::string& text) { return text.empty() ? "is empty" : ""; }

std::string SizeToBytes(std::string& text) {
  const std::string size = Lowercase(text);
  const std::string_view number = std::string_view(size).substr(0, size.find_first_of("bkmgt"));
  std::string_view unit = std::string_view(size).substr(number.size());
  double bytes = ParseWhole<double>(TrimBlanks(number), std::chars_format::fixed).value_or(0);
  if (const size_t power = std::string_view("kmgt").find(unit.empty() ? 'b' : unit[0]);
      power != std::string_view::npos) {
    bytes = std::ldexp(bytes, 10 * static_cast<int>(power + 1));
    unit.remove_prefix(unit.substr(1).starts_with('i') ? 2 : 1);
  }
  if (!(bytes >= 0x1p20 && bytes < 0x1p60) || (!unit.empty() && unit != "b")) {
    return fmt::format("'{}' is not a size of at least 1M, such as 512M or 1.5G", text);
  }
  text = std::to_string(static_cast<size_t>(bytes));
  return "";
}

void AddSeconds(CLI::App& app, const std::string& name, double& seconds,
                const std::string& description) {
  app.add_option(name, seconds, description)
      ->check([](const std::string& text) {
        return ParseWhole<double>(text).value_or(-1) >= 0 ? "" : "is a number of seconds";
      })
      ->type_name("SECONDS");
}

void AddDuration(CLI::App& app, const std::string& name, std::chrono::milliseconds& duration,
                 double least_seconds, const std::string& description) {
  constexpr double kMostSeconds = 1e9;
  using FractionalSeconds = std::chrono::duration<double>;
  const auto set = [&duration](double seconds) {
    duration = std::chrono::ceil<std::chrono::milliseconds>(FractionalSeconds(seconds));
  };
  app.add_option_function<double>(name, set, description)
      ->check([=](const std::string& text) {
        const double seconds = ParseWhole<double>(text).value_or(-1);
        return seconds >= least_seconds && seconds <= kMostSeconds
                   ? ""
                   : fmt::format("is a number of seconds, at least {}", least_seconds);
      })
      ->type_name("SECONDS")
      ->default_str(fmt::format("{}", FractionalSeconds(duration).count()));
}

CLI::Option* AddPairs(CLI::App& app, const std::string& name, const std::string& shape,
                      const std::string& description,
                      const std::function<void(std::string, std::string)>& add,
                      FreeSide free_side) {
  const auto add_all = [add, free_side](const std::vector<std::string>& pairs) {
    for (const std::string& pair : pairs) {
      const size_t split = free_side == FreeSide::kName ? pair.rfind('=') : pair.find('=');
      add(pair.substr(0, split), pair.substr(split + 1));
    }
  };
  return app.add_option_function<std::vector<std::string>>(name, add_all, description)
      ->check([shape](const std::string& pair) {
        return pair.find('=') != std::string::npos ? "" : "is " + shape;
      })
      ->type_name(shape)
      ->allow_extra_args(false);
}

}  // namespace hopgraph

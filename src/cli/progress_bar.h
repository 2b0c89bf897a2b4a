#pragma once

#include <chrono>
#include <mutex>
#include <optional>
#include <string_view>

namespace hopgraph {

// One line on standard error that is redrawn, if that is a terminal. Thread-safe.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { Erase(); }

  // `fraction` is from 0 to 1, if it is known; the bar then moves a few times a second at most.
  void Show(std::string_view activity, std::optional<double> fraction);
  // Prints a line that stays, terminal or not.
  void Note(std::string_view text);

 private:
  void Erase();

  const bool is_terminal_;
  std::mutex mutex_;
  std::optional<std::chrono::steady_clock::time_point> drawn_;  // Set while the bar shows.
};

}  // namespace hopgraph

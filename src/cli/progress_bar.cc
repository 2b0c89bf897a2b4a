#include "cli/progress_bar.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <string>

#include "cli/terminal.h"

namespace hopgraph {
namespace {

constexpr size_t kBarWidth = 24;
constexpr std::chrono::milliseconds kRedrawInterval{100};
constexpr char kEraseLine[] = "\r\x1b[K";

}  // namespace

ProgressBar::ProgressBar() : is_terminal_(isatty(STDERR_FILENO) != 0) {}

void ProgressBar::Show(std::string_view activity, std::optional<double> fraction) {
  if (!is_terminal_) return;
  const auto now = std::chrono::steady_clock::now();
  const std::lock_guard lock(mutex_);
  if (drawn_ && now - *drawn_ < kRedrawInterval && fraction) return;
  drawn_ = now;
  std::string line = kEraseLine;
  if (fraction) {
    const double done = std::clamp(*fraction, 0.0, 1.0);
    line +=
        fmt::format("[{:<{}}] {:3.0f}% ", std::string(static_cast<size_t>(done * kBarWidth), '#'),
                    kBarWidth, done * 100);
  }
  std::fputs(line.append(activity).c_str(), stderr);
}

void ProgressBar::Note(std::string_view text) {
  const std::lock_guard lock(mutex_);
  Erase();
  PrintNote(text);
}

void ProgressBar::Erase() {
  if (drawn_) std::fputs(kEraseLine, stderr);
  drawn_.reset();
}

}  // namespace hopgraph

#include "shell/screen.h"

#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#include <csignal>

#include "base/descriptor.h"
#include "base/text.h"
#include "cli/terminal.h"

namespace hopgraph::shell {
namespace {

Status RunPager(int text) {
  // Ctrl-C is for the pager alone. With these options, less leaves the text on the screen.
  constexpr char kScript[] = R"(trap : INT
    export LESS="${LESS-FX}" LESSCHARSET="${LESSCHARSET-utf-8}"
    eval "${PAGER:-pager}")";
  const char* const command[] = {"sh", "-c", kScript, nullptr};
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, text, STDIN_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t child = 0;
  const int error =
      posix_spawn(&child, "/bin/sh", &files, &attributes, const_cast<char**>(command), environ);
  posix_spawn_file_actions_destroy(&files);
  posix_spawnattr_destroy(&attributes);
  int status = 0;
  if (error == 0) TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  constexpr int kCannotRun = 126;
  constexpr int kNotFound = 127;
  if (error == 0 && WEXITSTATUS(status) != kCannotRun && WEXITSTATUS(status) != kNotFound) {
    return OkStatus();
  }
  return FailedPrecondition("the pager did not start; set PAGER, or give \\pager off");
}

Status SpoolFailure() {
  return ResourceExhausted("cannot hold the output for the pager: {}", LastSystemError());
}

}  // namespace

ScreenSize SizeOfScreen() {
  winsize size{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0) return {};
  return size.ws_col != 0 && size.ws_row != 0 ? ScreenSize{size.ws_col, size.ws_row}
                                              : ScreenSize{80, 24};
}

Status Screen::Write(std::string_view text) {
  if (!pages_ || size_.rows == 0) return output_.Write(text);
  if (spool_) return Spool(Printable(text));
  held_ += Printable(text);
  if (HeldTextFits()) return OkStatus();
  spool_.reset(std::tmpfile());
  return spool_ ? Spool(std::exchange(held_, {})) : SpoolFailure();
}

Status Screen::Show() {
  if (!spool_) return output_.Write(std::exchange(held_, {}));
  if (std::fflush(spool_.get()) != 0 || lseek(fileno(spool_.get()), 0, SEEK_SET) != 0) {
    return SpoolFailure();
  }
  return RunPager(fileno(spool_.get()));
}

bool Screen::HeldTextFits() const {
  size_t rows = 2;  // For the timing and the prompt.
  for (std::string_view rest = held_; !rest.empty() && rows <= size_.rows;) {
    rows += (std::max<size_t>(DisplayWidth(TakeUntil(rest, '\n')), 1) - 1) / size_.columns + 1;
  }
  return rows <= size_.rows;
}

Status Screen::Spool(std::string_view text) {
  return std::fwrite(text.data(), 1, text.size(), spool_.get()) == text.size() ? OkStatus()
                                                                               : SpoolFailure();
}

}  // namespace hopgraph::shell

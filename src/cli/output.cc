#include "cli/output.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <atomic>
#include <csignal>
#include <filesystem>

#include "cli/terminal.h"

namespace hopgraph {
namespace {

// For the signal handler.
std::atomic<const char*> file_to_remove = nullptr;

void RemoveFileAndDie(int signal) {
  if (const char* path = file_to_remove) unlink(path);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void RemoveOnInterrupt(const char* path) {
  file_to_remove = path;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGXFSZ}) {
    if (std::signal(signal, RemoveFileAndDie) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

}  // namespace

StatusOr<std::unique_ptr<Output>> Output::Open(const std::string& path) {
  std::unique_ptr<Output> output(new Output);
  output->path_ = path;
  struct stat old {};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (path == "-") {
    output->path_ = "standard output";
    output->descriptor_ = Descriptor(dup(STDOUT_FILENO));
  } else if (exists && !S_ISREG(old.st_mode)) {
    output->descriptor_ = Descriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC));
  } else {
    // Follows a symbolic link instead of replacing it.
    std::error_code error;
    if (exists) output->path_ = std::filesystem::canonical(path, error);
    if (error) return FailedPrecondition("cannot write {}: {}", path, error.message());
    const std::string partial = fmt::format("{}.{}.partial", output->path_, getpid());
    const mode_t mode = exists ? old.st_mode & ACCESSPERMS : DEFFILEMODE;
    output->descriptor_ =
        Descriptor(open(partial.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
    if (output->descriptor_.valid()) {
      output->partial_path_ = partial;
      RemoveOnInterrupt(output->partial_path_.c_str());
    }
  }
  if (!output->descriptor_.valid()) return output->Failure();
  output->is_terminal_ = isatty(output->descriptor_.get()) != 0;
  return output;
}

Output::~Output() {
  if (const char* path = file_to_remove.exchange(nullptr)) unlink(path);
}

Status Output::Write(std::string_view bytes) {
  std::string printable;
  if (is_terminal_) bytes = printable = Printable(bytes);
  while (!bytes.empty()) {
    const ssize_t size = TEMP_FAILURE_RETRY(write(descriptor_.get(), bytes.data(), bytes.size()));
    if (size < 0) return Failure();
    bytes.remove_prefix(size);
  }
  return OkStatus();
}

Status Output::Commit() {
  if (partial_path_.empty()) return OkStatus();
  if (fsync(descriptor_.get()) != 0 || rename(partial_path_.c_str(), path_.c_str()) != 0) {
    return Failure();
  }
  file_to_remove = nullptr;
  const std::filesystem::path folder = std::filesystem::path(path_).parent_path() / ".";
  const Descriptor directory(open(folder.c_str(), O_RDONLY | O_CLOEXEC));
  return directory.valid() && fsync(directory.get()) != 0 ? Failure() : OkStatus();
}

Status Output::Failure() const {
  return FailedPrecondition("cannot write {}: {}", path_, LastSystemError());
}

}  // namespace hopgraph

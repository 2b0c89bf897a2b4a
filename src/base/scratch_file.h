// Temporary data on disk. While memory is plentiful, the kernel's page cache keeps it off the disk.
#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "base/descriptor.h"
#include "base/status.h"

namespace hopgraph {

struct Extent {
  uint64_t offset = 0;
  uint64_t size = 0;
};

// A file without a name, so it vanishes with its last owner or with the process. Thread-safe.
// A full disk is ResourceExhausted.
class ScratchFile {
 public:
  static StatusOr<std::shared_ptr<ScratchFile>> Create(const std::filesystem::path& folder);
  // In the process's scratch folder, which is created if need be.
  static StatusOr<std::shared_ptr<ScratchFile>> Create();
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;

  StatusOr<Extent> Append(std::string_view bytes);
  // Fails once less than a twentieth of the disk, and less than 1 GiB, is free.
  Status CheckSpareSpace() const;
  Status Read(Extent extent, std::string& bytes) const;

 private:
  ScratchFile(Descriptor descriptor, std::filesystem::path folder)
      : descriptor_(std::move(descriptor)), folder_(std::move(folder)) {}

  const Descriptor descriptor_;
  const std::filesystem::path folder_;
  std::atomic<uint64_t> size_ = 0;
};

// The scratch folder of a process that has a data folder.
inline std::filesystem::path ScratchFolder(const std::filesystem::path& data) {
  return data / "scratch";
}

// Sets the process's scratch folder, before any request runs. By default, and if `folder` is empty,
// it is the system's temporary folder.
void SetScratchFolder(std::filesystem::path folder);

}  // namespace hopgraph

#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/descriptor.h"
#include "base/status.h"

namespace hopgraph {

// Standard output or a file. A file appears, or replaces its predecessor, only on Commit; an error
// or an interrupt leaves nothing behind. A terminal gets printable text only. One at a time.
class Output {
 public:
  // "-" is standard output.
  static StatusOr<std::unique_ptr<Output>> Open(const std::string& path);
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  ~Output();

  Status Write(std::string_view bytes);
  Status Commit();

 private:
  Output() = default;
  Status Failure() const;

  std::string path_;
  std::string partial_path_;  // Empty unless a regular file is being written.
  Descriptor descriptor_;
  bool is_terminal_ = false;
};

}  // namespace hopgraph

#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "shell/completion.h"
#include "shell/signals.h"

namespace hopgraph::shell {

// Reads from the terminal with libedit. A text of several lines is edited, and recalled, as a
// whole.
class LineEditor {
 public:
  struct Options {
    // Whether Enter sends this text, or starts another line of it.
    std::function<bool(std::string_view text)> is_complete;
    std::function<Completion(std::string_view before, std::string_view after)> complete;
    std::filesystem::path history_file;  // Empty for none.
  };

  // `signals` must outlive the result.
  static std::unique_ptr<LineEditor> Make(const TerminalSignals& signals, Options options);
  virtual ~LineEditor() = default;

  // Ctrl-C gives an empty text, and the end of the input gives none.
  virtual std::optional<std::string> Read(const std::string& prompt) = 0;
};

}  // namespace hopgraph::shell

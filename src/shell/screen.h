#pragma once

#include <cstddef>
#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

#include "base/status.h"
#include "cli/output.h"

namespace hopgraph::shell {

struct ScreenSize {
  size_t columns = 0;
  size_t rows = 0;
};

// Of the terminal on standard output, or zeros if there is none.
ScreenSize SizeOfScreen();

// The output of one entry. With `pages`, it is held back until Show, in a file if it does not fit
// the screen. So a reader who lingers in the pager holds no query open, and runs into no deadline.
class Screen {
 public:
  // `output` must outlive it.
  Screen(Output& output, bool pages) : output_(output), pages_(pages) {}

  Status Write(std::string_view text);
  // Returns once any pager has ended.
  Status Show();

 private:
  bool HeldTextFits() const;
  Status Spool(std::string_view text);

  Output& output_;
  const bool pages_;
  const ScreenSize size_ = SizeOfScreen();
  std::string held_;
  std::unique_ptr<FILE, int (*)(FILE*)> spool_{nullptr, std::fclose};
};

}  // namespace hopgraph::shell

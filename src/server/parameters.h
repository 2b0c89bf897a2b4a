#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/status.h"

namespace hopgraph {

// The parameters of a URL or a form.
class Parameters {
 public:
  using Entry = std::pair<std::string, std::string>;

  // Adds those of application/x-www-form-urlencoded text.
  Status Parse(std::string_view encoded);

  const std::vector<Entry>& entries() const { return entries_; }
  // Fails if `name` is given more than once.
  StatusOr<std::optional<std::string_view>> One(std::string_view name) const;
  // Takes "true" and "false", and as Dgraph does also "1", "0", "t" and "f", in any letter case.
  StatusOr<bool> Flag(std::string_view name, bool fallback) const;
  std::vector<std::string> All(std::string_view name) const;

 private:
  std::vector<Entry> entries_;
};

}  // namespace hopgraph

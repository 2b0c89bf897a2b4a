#pragma once

#include <memory>
#include <string_view>

#include "base/request_context.h"
#include "base/status.h"

namespace hopgraph {

class Archive;

// Fills an empty store from a backup's entries, in their order, but with every commit after all the
// others. Each namespace's statements take effect in one commit.
class Restore {
 public:
  // Fails unless no namespace has a statement. `honours_users` says whether the server would keep
  // out those whom a backup with users does. `context` and `archive` must outlive the result.
  static StatusOr<std::unique_ptr<Restore>> Begin(RequestContext& context, const Archive& archive,
                                                  bool honours_users);
  virtual ~Restore() = default;

  // Pieces of any size.
  virtual Status Add(std::string_view entries) = 0;
  virtual Status Commit() = 0;
};

}  // namespace hopgraph

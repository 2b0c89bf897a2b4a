#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "base/ids.h"
#include "base/status.h"

namespace hopgraph::ask {

class GraphReader;
struct Summary;

// One summary for each namespace and audience, for as long as the memory budget has room. It must
// not outlive that budget. Thread-safe.
class SummaryCache {
 public:
  // Makes a summary if there is none. After a commit it makes that of a small graph again at once,
  // and that of a large one only now and then, while other callers go on with the old one.
  StatusOr<std::shared_ptr<const Summary>> Get(GraphReader& graph, std::string audience);

 private:
  struct Slot;

  std::mutex mutex_;
  std::map<std::pair<Namespace, std::string>, std::shared_ptr<Slot>> slots_;
};

}  // namespace hopgraph::ask

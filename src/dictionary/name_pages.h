// Names by id, on disk. docs/bulk-loading.md gives the format.
#pragma once

#include <absl/functional/function_ref.h>

#include <string>
#include <string_view>

#include "base/ids.h"
#include "base/status.h"
#include "kv/database.h"

namespace hopgraph {

// The ids that differ only in their last byte make a page, which is read as a whole.
inline constexpr NodeId kIdsPerPage = 256;

// Starts every blank node's name, and is all that the bulk loader stores of one.
inline constexpr std::string_view kBlankName = "_:";

// Front-codes the names of consecutive ids into segments, each within one page.
class SegmentEncoder {
 public:
  using Put = absl::FunctionRef<Status(std::string_view key, std::string_view value)>;

  SegmentEncoder(Namespace space, NodeId first) : space_(space), first_(first), next_(first) {}

  // Names the next id, and puts the segment if that fills it.
  Status Add(std::string_view name, Put put);
  // Puts the last segment, if it holds a name.
  Status Flush(Put put);

 private:
  const Namespace space_;
  NodeId first_;  // Of the open segment.
  NodeId next_;
  std::string previous_;
  std::string segment_;
};

// Visits the names of the ids from `page` * kIdsPerPage on that have one, ascending.
Status ReadNamePage(const kv::Database& database, Namespace space, uint64_t page,
                    absl::FunctionRef<void(NodeId id, std::string_view name)> visit);
Status EraseNamePage(const kv::Database& database, Namespace space, uint64_t page,
                     kv::Batch& batch);

}  // namespace hopgraph

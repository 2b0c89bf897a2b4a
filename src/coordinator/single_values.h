#pragma once

#include <mutex>
#include <optional>

#include "base/request_context.h"
#include "catalog/schema.h"
#include "catalog/write_set.h"
#include "loader/record_sorter.h"

namespace hopgraph {

// Finds a subject to which different parts of a load give different values of a predicate that is
// no list. It sorts a digest of each such statement, in bounded memory. Note is thread-safe.
class SingleValueCheck {
 public:
  explicit SingleValueCheck(const RequestContext& context)
      : context_(context), memory_(context.budget()) {}

  // `writes` have passed ConformWrites under `schema`.
  Status Note(const SchemaView& schema, const WriteSet& writes);
  // After the last Note. Fails with InvalidArgument.
  Status Finish(const SchemaView& schema);

 private:
  Status Open();

  const RequestContext& context_;
  std::mutex mutex_;
  Reservation memory_;
  std::optional<loader::RecordSorter> sorter_;  // By subject.
};

}  // namespace hopgraph

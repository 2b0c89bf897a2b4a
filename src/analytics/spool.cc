#include "analytics/spool.h"

namespace hopgraph::analytics {

Status Spool::Append(std::string_view record) {
  if (!file_ && memory_.bytes() + record.size() <= most_in_memory_) {
    HG_RETURN_IF_ERROR(memory_.Grow(record.size()));
    in_memory_.emplace_back(record);
    return OkStatus();
  }
  if (!file_) {
    HG_ASSIGN_OR_RETURN(file_, ScratchFile::Create());
  }
  HG_RETURN_IF_ERROR(file_->CheckSpareSpace());
  HG_ASSIGN_OR_RETURN(on_disk_.emplace_back(), file_->Append(record));
  return OkStatus();
}

Status Spool::ForEach(absl::FunctionRef<Status(std::string_view)> visit) const {
  for (const std::string& record : in_memory_) HG_RETURN_IF_ERROR(visit(record));
  std::string record;
  for (const Extent extent : on_disk_) {
    HG_RETURN_IF_ERROR(file_->Read(extent, record));
    HG_RETURN_IF_ERROR(visit(record));
  }
  return OkStatus();
}

}  // namespace hopgraph::analytics

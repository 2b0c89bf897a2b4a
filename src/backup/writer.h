#pragma once

#include <optional>

#include "backup/stream.h"
#include "cluster/archive.h"

namespace hopgraph {

// Writes all namespaces as they are now: in full, or what has changed `since` an earlier backup's
// end. OutOfRange, which may come after some bytes, says that it takes a full one.
Status WriteBackup(RequestContext& context, const Archive& archive,
                   const std::optional<HistoryPlace>& since, const BackupSink& sink);

}  // namespace hopgraph

#pragma once

#include <optional>

#include "backup/restore.h"
#include "backup/stream.h"
#include "client/remote.h"

namespace hopgraph {

// As WriteBackup and Restore::Begin, through a server.
Status CallBackup(RequestContext& context, const Remote& remote,
                  const std::optional<HistoryPlace>& since, const BackupSink& sink);
StatusOr<std::unique_ptr<Restore>> CallRestore(RequestContext& context, const Remote& remote);

}  // namespace hopgraph

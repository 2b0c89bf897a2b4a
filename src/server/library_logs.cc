#include "server/library_logs.h"

#include <google/protobuf/stubs/logging.h>
#include <grpc/support/log.h>
#include <spdlog/spdlog.h>

namespace hopgraph {

// What they call an error is mostly a peer's doing, such as a failed handshake.
void CaptureLibraryLogs() {
  gpr_set_log_function([](gpr_log_func_args* event) { spdlog::warn("gRPC: {}", event->message); });
  google::protobuf::SetLogHandler(
      [](google::protobuf::LogLevel, const char* /*file*/, int /*line*/,
         const std::string& message) { spdlog::warn("protobuf: {}", message); });
}

}  // namespace hopgraph

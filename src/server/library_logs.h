#pragma once

namespace hopgraph {

// Makes gRPC and Protocol Buffers write to our log, in its format, and not to standard error.
void CaptureLibraryLogs();

}  // namespace hopgraph

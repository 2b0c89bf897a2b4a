#pragma once

#include <memory>

#include "base/byte_stream.h"

namespace hopgraph {

// Reads `source`, which must outlive the result, converted to UTF-8 if it starts with a UTF-16 byte
// order mark, as Excel's "Unicode text" and PowerShell's output do. Other bytes pass unchanged.
std::unique_ptr<ByteSource> DecodeUtf16(ByteSource& source);

}  // namespace hopgraph

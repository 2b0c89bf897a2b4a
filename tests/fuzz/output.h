// Collects what the writers and compressors of src/formats put out.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "driver.h"
#include "formats/input.h"

namespace hopgraph::fuzz {

inline std::function<Status(std::string_view)> AppendTo(std::string& out) {
  return [&out](std::string_view piece) {
    out += piece;
    return OkStatus();
  };
}

inline std::string Compressed(Compression compression, std::string_view text) {
  std::string out;
  const auto compressor = Compressor::Make(compression, AppendTo(out));
  Require(compressor->Write(text).ok() && compressor->Finish().ok());
  return out;
}

}  // namespace hopgraph::fuzz

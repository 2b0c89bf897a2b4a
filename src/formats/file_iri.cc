#include "formats/file_iri.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <cstdint>
#include <filesystem>

namespace hopgraph {

std::string FileIri(const std::string& path) {
  std::string iri = "file://";
  std::error_code ignored;
  for (const char c : std::filesystem::absolute(path, ignored).lexically_normal().string()) {
    if (absl::ascii_isalnum(c) || std::string_view("/-._~").find(c) != std::string_view::npos) {
      iri += c;
    } else {
      iri += fmt::format("%{:02X}", static_cast<uint8_t>(c));
    }
  }
  return iri;
}

}  // namespace hopgraph

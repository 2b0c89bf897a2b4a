#include "server/multipart.h"

#include <string>

#include "base/text.h"
#include "server/http.h"

namespace hopgraph {
namespace {

constexpr std::string_view kLineEnd = "\r\n";
constexpr size_t kMaxBoundaryBytes = 70;  // RFC 2046.
constexpr size_t kMaxFormParts = 10000;

// Moves `rest` from the end of a boundary's line to the content.
FormPart TakePartHead(std::string_view& rest) {
  FormPart part;
  while (!rest.empty()) {
    std::string_view line = TakeUntil(rest, '\n');
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (line.empty()) break;
    const std::string_view name = TakeUntil(line, ':');
    if (EqualsIgnoringCase(name, "Content-Type")) part.content_type = TrimBlanks(line);
    if (EqualsIgnoringCase(name, "Content-Disposition"))
      part.file_name = FieldParameter(line, "filename").value_or("");
  }
  return part;
}

}  // namespace

StatusOr<std::vector<FormPart>> SplitMultipart(std::string_view content_type,
                                               std::string_view body) {
  const std::string_view boundary = FieldParameter(content_type, "boundary").value_or("");
  if (boundary.empty() || boundary.size() > kMaxBoundaryBytes) {
    return InvalidArgument("the Content-Type needs a boundary of 1 to {} characters",
                           kMaxBoundaryBytes);
  }
  const std::string delimiter = fmt::format("{}--{}", kLineEnd, boundary);
  // The first boundary may start the body.
  const std::string_view bare = std::string_view(delimiter).substr(kLineEnd.size());
  std::vector<FormPart> parts;
  for (size_t at = body.find(bare); at != std::string_view::npos; at += kLineEnd.size()) {
    body.remove_prefix(at + bare.size());
    if (body.starts_with("--")) return parts;
    if (parts.size() == kMaxFormParts)
      return InvalidArgument("the body has more than {} parts", kMaxFormParts);
    at = body.find(delimiter);
    if (at == std::string_view::npos) break;
    std::string_view rest = body.substr(0, at);
    TakeUntil(rest, '\n');
    FormPart& part = parts.emplace_back(TakePartHead(rest));
    part.content = rest;
  }
  return InvalidArgument("the multipart body ends before its closing boundary");
}

}  // namespace hopgraph

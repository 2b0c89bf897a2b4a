#include "term/iri.h"

#include <absl/strings/ascii.h>
#include <sys/random.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "base/byte_scan.h"

namespace hopgraph {
namespace {

// The parts of a reference. Each keeps its delimiter, so an absent part is an empty one.
struct IriParts {
  std::string_view scheme;
  std::string_view authority;
  std::string_view path;
  std::string_view query;
  std::string_view fragment;
};

// Counts the colon; 0 if there is no scheme.
size_t SchemeSize(std::string_view iri) {
  if (iri.empty() || !absl::ascii_isalpha(iri[0])) return 0;
  for (size_t i = 1; i < iri.size(); ++i) {
    const char c = iri[i];
    if (c == ':') return i + 1;
    if (!absl::ascii_isalnum(c) && c != '+' && c != '-' && c != '.') break;
  }
  return 0;
}

IriParts Split(std::string_view iri) {
  const auto take = [&iri](size_t size) {
    const std::string_view part = iri.substr(0, size);
    iri.remove_prefix(part.size());
    return part;
  };
  IriParts parts;
  parts.scheme = take(SchemeSize(iri));
  if (iri.starts_with("//")) parts.authority = take(iri.find_first_of("/?#", 2));
  parts.path = take(iri.find_first_of("?#"));
  parts.query = take(iri.find('#'));
  parts.fragment = iri;
  return parts;
}

// RFC 3986, section 5.2.4.
void AppendWithoutDotSegments(std::string_view path, std::string& out) {
  const size_t start = out.size();
  while (!path.empty()) {
    const size_t size = std::min(path.find('/', 1), path.size());
    const std::string_view segment = path.substr(0, size);
    path.remove_prefix(size);
    if (segment == "." || segment == "..") {
      if (!path.empty()) path.remove_prefix(1);
    } else if (segment == "/." || segment == "/..") {
      if (segment == "/..") {
        const size_t slash = std::string_view(out).substr(start).rfind('/');
        out.resize(slash == std::string_view::npos ? start : start + slash);
      }
      if (path.empty()) out.push_back('/');
    } else {
      out.append(segment);
    }
  }
}

}  // namespace

bool IsAbsoluteIri(std::string_view iri) { return SchemeSize(iri) > 0; }

Status CheckIri(std::string_view iri) {
  if (const size_t bad = FindByte(iri, 0, kIsForbiddenInIri); bad < iri.size()) {
    return InvalidArgument("an IRI cannot hold the character U+{:04X}, found after <{}>",
                           static_cast<int>(iri[bad]), iri.substr(0, bad));
  }
  if (!IsAbsoluteIri(iri)) return InvalidArgument("<{}> is not an absolute IRI", iri);
  return OkStatus();
}

StatusOr<std::string> ResolveIri(std::string_view base, std::string_view reference) {
  if (IsAbsoluteIri(reference)) return std::string(reference);
  if (base.empty()) {
    return InvalidArgument("<{}> is a relative IRI, and there is no base IRI", reference);
  }
  const IriParts from = Split(base);
  const IriParts to = Split(reference);
  std::string iri;
  iri.reserve(base.size() + reference.size() + 1);
  iri.append(from.scheme).append(to.authority.empty() ? from.authority : to.authority);
  std::string_view query = to.query;
  if (!to.authority.empty() || to.path.starts_with('/')) {
    AppendWithoutDotSegments(to.path, iri);
  } else if (to.path.empty()) {
    iri.append(from.path);
    if (query.empty()) query = from.query;
  } else {
    const bool at_root = !from.authority.empty() && from.path.empty();
    std::string merged(at_root ? "/" : from.path.substr(0, from.path.rfind('/') + 1));
    AppendWithoutDotSegments(merged.append(to.path), iri);
  }
  iri.append(query).append(to.fragment);
  return iri;
}

std::string FreshBlankPrefix() {
  constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyz234567";
  std::array<uint8_t, 22> random{};  // Five bits of each are used.
  HG_CHECK(getentropy(random.data(), random.size()) == 0);
  // The first letter keeps these apart from the "_:b" and an id of stored blank nodes.
  std::string prefix = "_:r";
  for (const uint8_t byte : random) prefix.push_back(kLetters[byte % kLetters.size()]);
  return prefix;
}

}  // namespace hopgraph

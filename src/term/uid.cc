#include "term/uid.h"

#include <charconv>

#include "base/text.h"
#include "term/iri.h"

namespace hopgraph {
namespace {

std::string ReservedPredicateIri(std::string_view name) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  std::string iri(kPredicateIriPrefix);
  for (const char c : name) {
    const auto byte = static_cast<unsigned char>(c);
    if (IsForbiddenInIri(byte) || c == '%' || c == ':' || byte == 0x7f) {
      iri += {'%', kDigits[byte >> 4], kDigits[byte & 15]};
    } else {
      iri += c;
    }
  }
  return iri;
}

// Empty unless ReservedPredicateIri gives exactly `iri`.
std::optional<std::string> NameInReservedIri(std::string_view iri) {
  if (!iri.starts_with(kPredicateIriPrefix)) return std::nullopt;
  std::string name = PercentDecoded(std::string(iri.substr(kPredicateIriPrefix.size())));
  if (name.empty() || ReservedPredicateIri(name) != iri) return std::nullopt;
  return name;
}

// True if `name` is an IRI that does not already stand for another name.
bool IsItsOwnIri(std::string_view name) {
  if (!IsAbsoluteIri(name) || !CheckIri(name).ok()) return false;
  const std::optional<std::string> inner = NameInReservedIri(name);
  return !inner || IsItsOwnIri(*inner);
}

}  // namespace

void AppendUid(NodeId node, std::string& out) {
  char text[18] = {'0', 'x'};
  out.append(text, std::to_chars(text + 2, std::end(text), UidOfNode(node), 16).ptr);
}

std::optional<NodeId> ParseUid(std::string_view text) {
  const std::optional<Uid> uid = ParseUnsigned(text);
  if (!uid || *uid == 0 || NodeOfUid(*uid) == 0) return std::nullopt;
  return NodeOfUid(*uid);
}

std::string IriOfUidNode(NodeId node) {
  std::string iri(kNodeIriPrefix);
  AppendUid(node, iri);
  return iri;
}

std::optional<NodeId> UidNodeOfIri(std::string_view iri) {
  if (!iri.starts_with(kNodeIriPrefix)) return std::nullopt;
  const std::string_view uid = iri.substr(kNodeIriPrefix.size());
  if (!uid.starts_with("0x") || uid.starts_with("0x0") ||
      uid.find_first_not_of("0123456789abcdef", 2) != std::string_view::npos) {
    return std::nullopt;
  }
  const std::optional<NodeId> node = ParseUid(uid);
  return node && IsUidNode(*node) ? node : std::nullopt;
}

std::string IriOfPredicate(std::string_view name) {
  return IsItsOwnIri(name) ? std::string(name) : ReservedPredicateIri(name);
}

std::string PredicateOfIri(std::string_view iri) {
  std::optional<std::string> name = NameInReservedIri(iri);
  return name && !IsItsOwnIri(*name) ? *std::move(name) : std::string(iri);
}

}  // namespace hopgraph

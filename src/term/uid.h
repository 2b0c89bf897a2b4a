// How DQL names nodes and predicates, and the reserved IRIs by which SPARQL names the same.
//
// The dictionary numbers the nodes that have a name from kFirstNodeId up. The uids that DQL hands
// out, or that its users choose, stand kNamedNodeLimit higher, so that the two never collide. The
// sum wraps: DQL sees the named nodes as the very highest uids.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/ids.h"

namespace hopgraph {

using Uid = uint64_t;

inline constexpr NodeId kNamedNodeLimit = NodeId{1} << 40;

constexpr NodeId NodeOfUid(Uid uid) { return uid + kNamedNodeLimit; }
constexpr Uid UidOfNode(NodeId node) { return node - kNamedNodeLimit; }
// True for a node that the dictionary does not hold, and that has a reserved IRI.
constexpr bool IsUidNode(NodeId node) { return node > kNamedNodeLimit; }

inline constexpr std::string_view kNodeIriPrefix = "urn:hopgraph:node:";
inline constexpr std::string_view kPredicateIriPrefix = "urn:hopgraph:predicate:";

// "0x" and lower-case hexadecimal digits, without spare zeros.
void AppendUid(NodeId node, std::string& out);
// Reads a uid in hexadecimal ("0x1f") or decimal. Empty for anything else, and for 0.
std::optional<NodeId> ParseUid(std::string_view text);

// `node` must be a uid node.
std::string IriOfUidNode(NodeId node);
// Empty unless IriOfUidNode gives exactly `iri`.
std::optional<NodeId> UidNodeOfIri(std::string_view iri);

// A DQL predicate that is an absolute IRI is that IRI. Any other, such as "friend", follows
// kPredicateIriPrefix, percent-encoded where IRIs need it. Each function undoes the other.
std::string IriOfPredicate(std::string_view name);
std::string PredicateOfIri(std::string_view iri);

}  // namespace hopgraph

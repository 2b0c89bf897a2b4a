// What `hopgraph cluster status` and `verify` print, as tables or as JSON.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "cluster/administration.h"

namespace hopgraph {

inline constexpr std::string_view kDictionaryLabel = "@dictionary";
inline constexpr std::string_view kGraphRegistryLabel = "@graphs";

// The IRIs of predicates and first subjects. A node that is missing is shown by its uid.
using NodeLabels = std::map<NodeId, std::string>;

std::string PrintClusterStatus(const ClusterStatus& status, const NodeLabels& labels, bool json);
std::string PrintVerification(const Verification& result, const NodeLabels& labels, bool json);
// Why it did not pass, or empty.
std::string FindingOf(const Verification& result);

}  // namespace hopgraph

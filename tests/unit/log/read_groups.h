#pragma once

#include <string>
#include <vector>

#include "log/log.h"

namespace hopgraph {

using Groups = std::vector<std::string>;

inline StatusOr<Groups> ReadGroups(Log& log) {
  Groups groups;
  HG_RETURN_IF_ERROR(log.CatchUp([&](const LogPosition&, std::string_view group) {
    groups.emplace_back(group);
    return OkStatus();
  }));
  return groups;
}

}  // namespace hopgraph

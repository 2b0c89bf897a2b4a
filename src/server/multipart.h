// Bodies of the type multipart/form-data, as `curl -F` and upload forms send them.
#pragma once

#include <string_view>
#include <vector>

#include "base/status.h"

namespace hopgraph {

// Points into the body.
struct FormPart {
  std::string_view content_type;  // With its parameters. Either may be empty.
  std::string_view file_name;
  std::string_view content;
};

// `content_type` is the request's field, which names the boundary.
StatusOr<std::vector<FormPart>> SplitMultipart(std::string_view content_type,
                                               std::string_view body);

}  // namespace hopgraph

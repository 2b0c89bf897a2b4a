// Turns results into text. Nodes must be kName terms.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/status.h"
#include "formats/format.h"
#include "term/column.h"
#include "term/quads.h"

namespace hopgraph {

// Receives the result of one query: Boolean; or BeginTable and then Rows; or BeginGraph and then
// Statements. End follows only if the query succeeded. Rows and Statements may be called from
// several threads at once, but never where order matters.
class ResultSink {
 public:
  virtual ~ResultSink() = default;

  virtual Status Boolean(bool value) = 0;
  virtual Status BeginTable(std::span<const std::string> variables) = 0;
  // One column of `count` rows for each variable.
  virtual Status Rows(std::span<const Column> columns, size_t count) = 0;
  virtual Status BeginGraph() = 0;
  virtual Status Statements(const Quads& quads) = 0;
  virtual Status End() = 0;
};

// Returns a sink that hands its text to `write` in pieces, one call at a time. It fails with
// InvalidArgument if `format` cannot hold the result's shape or one of its terms.
std::unique_ptr<ResultSink> MakeResultWriter(Format format,
                                             std::function<Status(std::string_view)> write);

}  // namespace hopgraph

#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "formats/result_writer.h"
#include "server/reply.h"

namespace hopgraph {

// Writes a result into a reply, in the format that `accept` likes best for the result's shape.
// If it likes none, the first call fails with HTTP's 406.
class NegotiatedSink final : public ResultSink {
 public:
  // With `dataset`, only formats that can name graphs are offered for statements.
  NegotiatedSink(Reply& reply, std::string_view accept, bool dataset = false)
      : reply_(reply), accept_(accept), dataset_(dataset) {}

  Status Boolean(bool value) override;
  Status BeginTable(std::span<const std::string> variables) override;
  Status Rows(std::span<const Column> columns, size_t count) override {
    return writer_->Rows(columns, count);
  }
  Status BeginGraph() override;
  Status Statements(const Quads& quads) override { return writer_->Statements(quads); }
  Status End() override { return writer_->End(); }

 private:
  Status Choose(std::span<const Format> offers);

  Reply& reply_;
  const std::string_view accept_;
  const bool dataset_;
  std::unique_ptr<ResultSink> writer_;
};

}  // namespace hopgraph

#pragma once

#include "formats/result_writer.h"

namespace hopgraph {

// Keeps nothing of a result but an ASK's answer.
class DiscardingSink final : public ResultSink {
 public:
  bool answer() const { return answer_; }

  Status Boolean(bool value) override {
    answer_ = value;
    return OkStatus();
  }
  Status BeginTable(std::span<const std::string>) override { return OkStatus(); }
  Status Rows(std::span<const Column>, size_t) override { return OkStatus(); }
  Status BeginGraph() override { return OkStatus(); }
  Status Statements(const Quads&) override { return OkStatus(); }
  Status End() override { return OkStatus(); }

 private:
  bool answer_ = false;
};

}  // namespace hopgraph

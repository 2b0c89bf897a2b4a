// What stands behind the library's Result, and how its terms and errors become ours.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "formats/result_writer.h"
#include "hopgraph/result.h"
#include "sparql/parameters.h"

namespace hopgraph::client {

// It shares no text with the database, so it may outlive it.
struct Answer {
  enum class Shape : uint8_t { kNothing, kRows, kBoolean, kJson };

  Shape shape = Shape::kNothing;
  std::vector<std::string> variables;
  std::vector<Column> columns;
  size_t rows = 0;
  bool boolean = false;
  std::string json;
};

class AnswerSink final : public ResultSink {
 public:
  using OnBatch = std::function<Status(const Result&)>;

  // With `on_batch`, rows go there as they come, one batch at a time, and are not kept.
  explicit AnswerSink(OnBatch on_batch = nullptr) : on_batch_(std::move(on_batch)) {}

  Status Boolean(bool value) override;
  Status BeginTable(std::span<const std::string> variables) override;
  Status Rows(std::span<const Column> columns, size_t count) override;
  Status BeginGraph() override;
  Status Statements(const Quads& quads) override;
  Status End() override { return OkStatus(); }
  Status Json(std::string_view text);

  Result result() const { return Result(answer_); }

 private:
  const OnBatch on_batch_;
  std::mutex mutex_;
  const std::shared_ptr<Answer> answer_ = std::make_shared<Answer>();
};

sparql::Parameters TermsOf(const Parameters& parameters);

// These throw an Error unless all is well.
void Check(const Status& status);
template <class T>
T Checked(StatusOr<T> result) {
  Check(result.status());
  return *std::move(result);
}

}  // namespace hopgraph::client

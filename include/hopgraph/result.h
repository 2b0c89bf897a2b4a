// What a request returns. Results and rows own their data, are cheap to copy, and may be read from
// any thread.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "hopgraph/value.h"

namespace hopgraph::client {

struct Answer;

class Row {
 public:
  const std::vector<std::string>& variables() const;
  // These throw an Error if there is no such column. A variable's name has no "?".
  Value operator[](size_t column) const;
  Value operator[](std::string_view variable) const;

 private:
  friend class Result;
  Row(std::shared_ptr<const Answer> answer, size_t index)
      : answer_(std::move(answer)), index_(index) {}

  std::shared_ptr<const Answer> answer_;
  size_t index_;
};

// The rows of SELECT; those of CONSTRUCT and DESCRIBE, as subject, predicate and object; the truth
// of ASK; or DQL's JSON. Asking for what the request does not give throws an Error.
class Result {
 public:
  class Iterator {
   public:
    using value_type = Row;
    using difference_type = std::ptrdiff_t;

    Iterator() = default;
    Iterator(const Result& result, size_t index) : result_(&result), index_(index) {}

    Row operator*() const { return (*result_)[index_]; }
    Iterator& operator++() {
      ++index_;
      return *this;
    }
    Iterator operator++(int) { return {*result_, index_++}; }
    friend bool operator==(const Iterator&, const Iterator&) = default;

   private:
    const Result* result_ = nullptr;
    size_t index_ = 0;
  };

  explicit Result(std::shared_ptr<const Answer> answer) : answer_(std::move(answer)) {}

  const std::vector<std::string>& variables() const;
  size_t size() const;
  bool empty() const { return size() == 0; }
  Row operator[](size_t index) const;
  Iterator begin() const { return {*this, 0}; }
  Iterator end() const { return {*this, size()}; }

  bool boolean() const;
  // What Dgraph gives as `data`.
  std::string json() const;

 private:
  std::shared_ptr<const Answer> answer_;
};

}  // namespace hopgraph::client

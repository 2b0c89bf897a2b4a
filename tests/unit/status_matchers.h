// Assertions on Status, and readable terms in failure messages.
#pragma once

#include <gtest/gtest.h>

#include <ostream>

#include "base/status.h"
#include "term/literal.h"

namespace hopgraph {

inline const Status& StatusOf(const Status& status) { return status; }
template <class T>
const Status& StatusOf(const StatusOr<T>& result) {
  return result.status();
}

// The value of a result that the test needs in order to go on.
template <class T>
T Unwrap(StatusOr<T> result) {
  EXPECT_EQ(result.status(), OkStatus());
  return std::move(result).value();
}

inline void PrintTo(Term term, std::ostream* out) { *out << ToString(term); }

}  // namespace hopgraph

#define ASSERT_OK(expression) ASSERT_EQ(::hopgraph::StatusOf(expression), ::absl::OkStatus())
#define EXPECT_OK(expression) EXPECT_EQ(::hopgraph::StatusOf(expression), ::absl::OkStatus())

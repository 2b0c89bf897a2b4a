// Algorithms fail by exceptions, which stop at the edge of this folder.
#pragma once

#include <absl/functional/function_ref.h>

#include <exception>

#include "base/status.h"

namespace hopgraph::analytics {

// Not a std::exception, so that an algorithm's own handlers let it pass.
struct Failure {
  Status status;
};

inline void Require(Status status) {
  if (!status.ok()) throw Failure{std::move(status)};
}

template <class T>
T Require(StatusOr<T> result) {
  Require(result.status());
  return *std::move(result);
}

// What `body` returns or throws.
inline Status Catch(absl::FunctionRef<Status()> body) {
  try {
    return body();
  } catch (const Failure& failure) {
    return failure.status;
  } catch (const std::bad_alloc&) {
    return ResourceExhausted("the machine has no memory left for the algorithm");
  } catch (const std::exception& error) {
    return InvalidArgument("the algorithm failed: {}", error.what());
  } catch (...) {
    return InvalidArgument("the algorithm threw something that is not a std::exception");
  }
}

}  // namespace hopgraph::analytics

#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <cstdint>
#include <mutex>

#include "base/request_context.h"

namespace hopgraph {

// Where the server leaves one T for a request, and the layers below find it by the request's
// context. Thread-safe.
template <class T>
class ContextShelf {
 public:
  // `value` must be removed before either is destroyed.
  static void Put(const RequestContext& context, T& value) {
    Part& part = PartOf(context);
    const std::lock_guard lock(part.mutex);
    part.values[&context] = &value;
  }
  static void Remove(const RequestContext& context) {
    Part& part = PartOf(context);
    const std::lock_guard lock(part.mutex);
    part.values.erase(&context);
  }
  // Null if there is none.
  static T* Find(const RequestContext& context) {
    Part& part = PartOf(context);
    const std::lock_guard lock(part.mutex);
    const auto found = part.values.find(&context);
    return found == part.values.end() ? nullptr : found->second;
  }

 private:
  // There are many, so that requests seldom wait for each other.
  struct alignas(64) Part {
    std::mutex mutex;
    absl::flat_hash_map<const RequestContext*, T*> values;
  };

  static Part& PartOf(const RequestContext& context) {
    static auto& parts = *new std::array<Part, 61>();
    return parts[reinterpret_cast<uintptr_t>(&context) % parts.size()];
  }
};

}  // namespace hopgraph

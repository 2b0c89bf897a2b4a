// Anchored mode, in which a query must start from ids or a unique index and follow edges, under a
// fan-out budget. docs/anchored.md has the rules.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>

#include "base/request_context.h"

namespace hopgraph {

class Sink;
struct Pipeline;
struct Runtime;

// While it lives, it binds each RunQuery under that very context. Thread-safe.
class Anchoring {
 public:
  // `budget` gives 0 if the request is not anchored after all. It is called only once the request
  // has a snapshot, which is what fixes a user's rights.
  Anchoring(const RequestContext& context, std::function<uint64_t()> budget);
  Anchoring(const Anchoring&) = delete;
  Anchoring& operator=(const Anchoring&) = delete;
  ~Anchoring();

  // Null unless the request is anchored.
  static Anchoring* Of(const RequestContext& context);
  // Gives the whole budget back, to an update that is run again.
  static void Renew(const RequestContext& context);

  // As RunPipeline, under what is left of the budget. `runtime` must have a profile.
  Status Run(const Pipeline& pipeline, const Runtime& runtime, Sink& output);

 private:
  const RequestContext& context_;
  const std::function<uint64_t()> budget_;
  std::atomic<uint64_t> spent_ = 0;
};

}  // namespace hopgraph

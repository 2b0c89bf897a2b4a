#pragma once

#include <cstdint>
#include <memory>

#include "client/text_request.h"

namespace hopgraph {

// The client's side of an interactive transaction. It never commits one in which a write has had an
// unknown outcome. Destroying it aborts it. Not thread-safe.
class OpenTransaction {
 public:
  // `database` and the context's budget must outlive the result.
  static StatusOr<std::unique_ptr<OpenTransaction>> Begin(RequestContext& context,
                                                          const Database& database, bool read_only);
  OpenTransaction(const OpenTransaction&) = delete;
  OpenTransaction& operator=(const OpenTransaction&) = delete;
  ~OpenTransaction() { Abort(); }

  // As RunText. Aborted means that the transaction is over; other errors leave it as it was.
  StatusOr<std::string> Run(RequestContext& context, TextRequest request, ResultSink& sink,
                            const WriteText& write);
  // May be repeated, and then gives the first outcome.
  StatusOr<uint64_t> Commit(RequestContext& context);
  // Does nothing once a commit may have taken effect. If no server hears of it, the writes expire.
  void Abort();

  // Nothing of it is committed, or ever will be.
  bool aborted() const { return stage_ == Stage::kAbandoned || lost(); }
  // It was aborted against its client's will.
  bool lost() const { return stage_ == Stage::kLost; }

 private:
  enum class Stage : uint8_t { kOpen, kCommitSent, kAbandoned, kLost };

  OpenTransaction(const Database& database, MemoryBudget& budget, TransactionHandle handle,
                  bool read_only)
      : database_(database), budget_(budget), handle_(std::move(handle)), read_only_(read_only) {}

  const Database& database_;
  MemoryBudget& budget_;
  const TransactionHandle handle_;
  const bool read_only_;
  Stage stage_ = Stage::kOpen;
  bool has_written_ = false;
};

}  // namespace hopgraph

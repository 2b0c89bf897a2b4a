#pragma once

#include <vector>

#include "exec/spill.h"

namespace hopgraph {

// Merges sorted runs of rows on disk. Of rows that tie, those of an earlier run come first.
class RunMerger {
 public:
  // The most runs that one merger should be given.
  static constexpr size_t kMaxRuns = 64;

  // Where key i is a node, the variable `first_name` + i holds its name. The runs must have been
  // flushed, and must outlive the merger.
  RunMerger(const SpillContext& context, std::span<const std::unique_ptr<SpilledRows>> runs,
            std::vector<SortKey> keys, Var first_name, std::vector<Var> variables);

  // The next rows' `variables`; none at the end.
  StatusOr<Batch> Next();
  // Hands over all that is left.
  Status Drain(absl::FunctionRef<Status(const Batch&)> consume);

 private:
  struct Cursor {
    const SpilledRows* run = nullptr;
    size_t next_piece = 0;
    Batch piece;
    size_t row = 0;
    std::vector<Term> keys;  // Of that row, with names for nodes.
  };

  Status Start();
  // Moves to the next row, or returns false.
  StatusOr<bool> Advance(Cursor& cursor) const;
  bool Precedes(const Cursor* a, const Cursor* b) const;
  void SiftDown(size_t index);

  const size_t piece_bytes_;
  const std::vector<SortKey> keys_;
  const Var first_name_;
  const std::vector<Var> variables_;
  std::vector<Cursor> cursors_;
  std::vector<Cursor*> heap_;
  bool started_ = false;
  Reservation memory_;
};

}  // namespace hopgraph

// The first phase of a load: statements go to disk in runs, each with a dictionary of its own.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "base/ids.h"
#include "base/status.h"
#include "loader/scratch.h"
#include "loader/workspace.h"
#include "term/quads.h"
#include "txn/free_uids.h"

namespace hopgraph::loader {

// Predicates are numbered as they are met. The graph registry has the first number.
inline constexpr uint32_t kRegistryPredicate = 0;

// The bit that stands for a predicate in NameFacts::predicate_set.
constexpr int PredicateBit(size_t number) { return static_cast<int>(number % 64); }

// The counts include repeated statements.
struct PredicateFacts {
  uint64_t rows() const { return default_rows + named_rows; }

  Term name;  // Unbound for the registry.
  uint64_t default_rows = 0;
  uint64_t named_rows = 0;
  uint64_t text_bytes = 0;
  bool has_facets = false;
  NodeId id = 0;  // Set by NumberNodes.
};

struct Run {
  uint32_t name_count = 0;
  // Packed Quads, in which a kNode is a predicate's number or, elsewhere, a local id unless it is
  // a uid node.
  Spill statements;
  Spill names;  // For NameCursor. NumberNodes replaces it with `ids`.
  Spill ids;    // Pairs of varints: a local id and its node id.
};

struct Input {
  std::vector<Run> runs;
  std::vector<PredicateFacts> predicates;  // By number. Their names live as long as the Intake.
  UidState uids;
  bool blank_nodes_get_uids = false;
};

// Thread-safe.
class Intake {
 public:
  explicit Intake(const Workspace& workspace);
  ~Intake();

  // Marked statements have a MarkOf for their graph, and may have uid nodes.
  Status Add(const Quads& quads, bool marked = false);
  // Has these predicates get ids even without statements, and returns their numbers.
  StatusOr<std::vector<uint32_t>> Declare(const Column& names);
  // Fails if an Add did. No Add may be running, or follow.
  StatusOr<Input> Finish();

 private:
  class Worker;

  StatusOr<std::unique_ptr<Worker>> TakeWorker();
  Status WithWorker(absl::FunctionRef<Status(Worker&)> use);
  StatusOr<uint32_t> NumberPredicate(Term name);
  Status ReserveUids(const Quads& quads);

  const Workspace& workspace_;
  std::mutex mutex_;  // Guards the rest.
  std::condition_variable worker_returned_;
  std::vector<std::unique_ptr<Worker>> idle_workers_;
  size_t worker_count_ = 0;
  Status status_;
  Uid highest_uid_ = 0;
  Input input_;
  absl::flat_hash_map<Term, uint32_t, TermHash> predicate_numbers_;
  TextArena predicate_names_;
  Reservation predicate_memory_;
};

}  // namespace hopgraph::loader

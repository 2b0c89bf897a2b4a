// A backup is a run of the log's entries between a head and a tail of its own. A full one makes up
// the entries that would build the store; an incremental one has those that the log had.
#pragma once

#include <absl/functional/function_ref.h>

#include <functional>
#include <string>
#include <string_view>

#include "txn/change_history.h"
#include "txn/entry.h"

namespace hopgraph {

// The body of each is a place: where the backup starts, which is nowhere for a full one, and ends.
inline constexpr LogEntry::Type kBackupHead{200};
inline constexpr LogEntry::Type kBackupTail{201};
// The number of a head.
inline constexpr uint64_t kBackupFormat = 1;

using BackupSink = std::function<Status(std::string_view bytes)>;
using EntryVisitor = absl::FunctionRef<Status(const LogEntry&)>;

// Finds the entries in bytes that come in pieces of any size.
class EntrySplitter {
 public:
  explicit EntrySplitter(MemoryBudget& budget) : memory_(budget) {}

  Status Add(std::string_view bytes, EntryVisitor visit) {
    HG_RETURN_IF_ERROR(memory_.Resize(2 * (pending_.size() + bytes.size())));
    pending_ += bytes;
    std::string_view rest = pending_;
    for (ByteReader in(rest); !rest.empty(); rest = in.rest()) {
      const LogEntry entry = DecodeEntry(in);
      if (!in.ok()) break;
      HG_RETURN_IF_ERROR(visit(entry));
    }
    pending_.erase(0, pending_.size() - rest.size());
    return OkStatus();
  }
  bool within_entry() const { return !pending_.empty(); }

 private:
  Reservation memory_;
  std::string pending_;
};

}  // namespace hopgraph

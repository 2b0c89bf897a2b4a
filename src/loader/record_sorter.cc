#include "loader/record_sorter.h"

#include "loader/merge.h"

namespace hopgraph::loader {
namespace {

class RecordCursor {
 public:
  explicit RecordCursor(const Spill& spill) : reader_(spill) {}

  StatusOr<bool> Next() {
    HG_ASSIGN_OR_RETURN(const bool more, reader_.Next());
    if (!more) return false;
    key_ += reader_.in().Varint();
    record_ = reader_.in().Sized();
    return true;
  }
  uint64_t key() const { return key_; }
  std::string_view record() const { return record_; }

 private:
  SpillReader reader_;
  uint64_t key_ = 0;
  std::string_view record_;
};

}  // namespace

RecordSorter::RecordSorter(SpillWriter writer, size_t memory_bytes)
    : writer_(std::move(writer)), memory_bytes_(memory_bytes) {}

Status RecordSorter::Add(uint64_t key, std::string_view record) {
  keys_.push_back({.low = records_.size(), .high = key});
  PutSized(records_, record);
  // Half, since an array that grows is held twice for a moment.
  const bool full = keys_.size() * sizeof(WideKey) + records_.size() > memory_bytes_ / 2;
  return full ? SpillHeld() : OkStatus();
}

Status RecordSorter::VisitHeld(Visit visit) {
  constexpr size_t kLookAhead = 8;
  SortWideKeys(keys_);
  const std::string_view records = records_;
  for (size_t i = 0; i < keys_.size(); ++i) {
    if (i + kLookAhead < keys_.size()) __builtin_prefetch(&records[keys_[i + kLookAhead].low]);
    HG_RETURN_IF_ERROR(visit(keys_[i].high, ByteReader(records.substr(keys_[i].low)).Sized()));
  }
  keys_.clear();
  records_.clear();
  return OkStatus();
}

Status RecordSorter::SpillHeld() {
  uint64_t previous = 0;
  HG_RETURN_IF_ERROR(VisitHeld([&](uint64_t key, std::string_view record) {
    PutVarint(writer_.out(), key - std::exchange(previous, key));
    PutSized(writer_.out(), record);
    return writer_.EndRecord();
  }));
  HG_ASSIGN_OR_RETURN(runs_.emplace_back(), writer_.Finish());
  return OkStatus();
}

Status RecordSorter::Drain(Visit visit) {
  if (runs_.empty()) return VisitHeld(visit);
  HG_RETURN_IF_ERROR(SpillHeld());
  keys_ = {};
  std::string().swap(records_);
  return MergeSpills<RecordCursor>(runs_, [&](const RecordCursor& cursor, size_t /*run*/) {
    return visit(cursor.key(), cursor.record());
  });
}

}  // namespace hopgraph::loader

#include "log/etcd_log.h"

#include <spdlog/spdlog.h>
#include <zstd.h>

#include <algorithm>
#include <utility>

#include "base/clock.h"
#include "log/etcd_keys.h"

namespace hopgraph {
namespace {

using namespace std::chrono_literals;

constexpr size_t kPayloadBytes = kEtcdValueBytes - Record::kHeaderBytes;
constexpr size_t kRecordsPerTxn = 4;
constexpr uint64_t kRecordsPerPage = 64;
constexpr size_t kCompressFromBytes = 2 << 10;

std::string Compress(std::string_view bytes) {
  std::string frame(ZSTD_compressBound(bytes.size()), '\0');
  const size_t size = ZSTD_compress(frame.data(), frame.size(), bytes.data(), bytes.size(), 1);
  HG_CHECK(!ZSTD_isError(size));
  frame.resize(size);
  return frame;
}

StatusOr<std::string> Decompress(std::string_view frame) {
  const uint64_t size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size < ZSTD_CONTENTSIZE_ERROR) {
    std::string bytes(size, '\0');
    if (ZSTD_decompress(bytes.data(), size, frame.data(), frame.size()) == size) return bytes;
  }
  return DataLoss("a group of the log cannot be decompressed");
}

Status Diverged(std::string_view how) {
  return DataLoss(
      "etcd {}. This node has stopped and has deleted nothing; start it again with the etcd data "
      "that the cluster last used, or see `hopgraph cluster recover`",
      how);
}

}  // namespace

StatusOr<LogPosition> CheckHead(const std::vector<EtcdEntry>& found, const LogPosition& known) {
  if (found.empty()) return Diverged("was emptied: it has no log of this cluster");
  ByteReader in(found[0].value);
  const LogPosition head = DecodePosition(in);
  if (head.incarnation != known.incarnation) {
    return Diverged("holds the log of another cluster than this node's");
  }
  if (head.index < known.index || (head.index == known.index && head.hash != known.hash)) {
    return Diverged(
        fmt::format("was rewound: it lacks record {}, which this node has applied", known.index));
  }
  return head;
}

Status CheckNotRecovering(const std::vector<EtcdEntry>& found) {
  if (found.empty()) return OkStatus();
  return Unavailable("`hopgraph cluster recover` has not yet been run for every node's folder");
}

EtcdLog::EtcdLog(Etcd& etcd, const LogPosition& start, uint64_t capacity, std::stop_token stop,
                 Keeper keep)
    : etcd_(etcd),
      capacity_(capacity),
      stop_(std::move(stop)),
      keep_(std::move(keep)),
      tail_(start),
      tail_bytes_(start.bytes) {}

Status EtcdLog::CatchUp(Visitor visit) {
  while (!stop_.stop_requested()) {
    const uint64_t next = tail_.index + 1;
    HG_ASSIGN_OR_RETURN(const EtcdResult page,
                        etcd_.Run({.then = {EtcdTxn::Get(etcd_keys::kHead),
                                            EtcdTxn::Get(etcd_keys::Record(next),
                                                         etcd_keys::Record(next + kRecordsPerPage)),
                                            EtcdTxn::Get(etcd_keys::kRecovering)}}));
    HG_RETURN_IF_ERROR(CheckNotRecovering(page.found[2]));
    HG_ASSIGN_OR_RETURN(const LogPosition head, CheckHead(page.found[0], tail_));
    for (const EtcdEntry& entry : page.found[1]) HG_RETURN_IF_ERROR(Accept(entry.value, visit));
    if (tail_.index >= head.index) return OkStatus();
    if (page.found[1].empty()) {
      return Diverged(fmt::format("no longer has record {}, which this node needs", next));
    }
  }
  return Unavailable("the node is shutting down");
}

Status EtcdLog::Accept(std::string_view bytes, Visitor visit) {
  const std::optional<Record> record = ParseRecord(bytes);
  if (!record) return DataLoss("record {} in etcd is damaged", tail_.index + 1);
  LogPosition end = tail_;
  if (Status status = Advance(end, *record); !status.ok()) {
    if (!absl::IsDataLoss(status)) return status;
    return Diverged(fmt::format("was rewound or changed: {}", Message(status)));
  }
  if (keep_) HG_RETURN_IF_ERROR(keep_(end.index, bytes));
  // A group that a sequencer did not finish gives way to its successor's fence.
  if ((record->flags & Record::kStartsGroup) != 0) unfinished_.clear();
  unfinished_.append(record->payload);
  if ((record->flags & Record::kEndsGroup) != 0) {
    std::string group = std::exchange(unfinished_, {});
    if ((record->flags & Record::kCompressed) != 0) {
      HG_ASSIGN_OR_RETURN(group, Decompress(group));
    }
    // Never Unavailable, which would invite the caller to go on.
    if (const Status status = visit(end, group); !status.ok()) {
      return absl::IsUnavailable(status) ? Internal("{}", Message(status)) : status;
    }
  }
  tail_ = end;
  tail_bytes_ = end.bytes;
  return OkStatus();
}

StatusOr<LogPosition> EtcdLog::Append(std::string_view group) {
  std::string frame;
  uint8_t common_flags = 0;
  if (group.size() >= kCompressFromBytes) {
    group = frame = Compress(group);
    common_flags = Record::kCompressed;
  }
  LogPosition end = tail_;
  for (size_t sent = 0; sent < group.size();) {
    EtcdTxn txn{{EtcdTxn::ValueIs(etcd_keys::kSequencer, term_),
                 EtcdTxn::ValueIs(etcd_keys::kHead, EncodePosition(end))}};
    while (txn.then.size() < kRecordsPerTxn && sent < group.size()) {
      const std::string_view payload = group.substr(sent, kPayloadBytes);
      uint8_t flags = common_flags;
      if (sent == 0) flags |= Record::kStartsGroup;
      sent += payload.size();
      if (sent == group.size()) flags |= Record::kEndsGroup;
      std::string record = MakeRecord(end, flags, payload);
      txn.then.push_back(EtcdTxn::Put(etcd_keys::Record(end.index), std::move(record)));
    }
    txn.then.push_back(EtcdTxn::Put(etcd_keys::kHead, EncodePosition(end)));
    txn.otherwise = {EtcdTxn::Get(txn.then[0].key), EtcdTxn::Get(etcd_keys::kHead)};
    HG_RETURN_IF_ERROR(Decide(txn));
    for (size_t records = txn.then.size() - 1, i = 0; keep_ && i < records; ++i) {
      const Status kept = keep_(end.index - records + 1 + i, txn.then[i].value_or_end);
      if (!kept.ok()) return UnknownOutcome("the write may be in the log: {}", Message(kept));
    }
  }
  tail_bytes_ = end.bytes;
  return tail_ = end;
}

// An error decides nothing, as etcd may apply a request after it has timed out or answered that it
// has no space. The slot is decided once it holds a record, or the term is over and the log still
// ends before it. Otherwise the record may have been there: the log is trimmed without a node that
// was dropped, and a rewound etcd may get its newer data back.
Status EtcdLog::Decide(const EtcdTxn& txn) {
  const std::string& first_record = txn.then[0].value_or_end;
  const std::string& head_before = txn.conditions[1].value;
  for (bool first = true;; first = false) {
    const StatusOr<EtcdResult> result = etcd_.Run(txn);
    if (result.ok()) {
      if (result->succeeded) return OkStatus();
      const std::vector<EtcdEntry>& slot = result->found[0];
      const std::vector<EtcdEntry>& head = result->found[1];
      if (!slot.empty() && slot[0].value == first_record) return OkStatus();
      if (first || !slot.empty() || (!head.empty() && head[0].value == head_before)) {
        return Unavailable("this node is no longer the sequencer");
      }
      return UnknownOutcome("the log was trimmed or rewound before etcd confirmed the write");
    }
    if (first) spdlog::warn("repeating an append: {}", Message(result.status()));
    if (!Pause(stop_, 50ms)) {
      return UnknownOutcome("the sequencer stopped before etcd confirmed the write: {}",
                            Message(result.status()));
    }
  }
}

uint64_t EtcdLog::Room() const {
  const uint64_t tail = tail_bytes_;
  const uint64_t retained = tail - std::min<uint64_t>(tail, trimmed_bytes_);
  return capacity_ - std::min(capacity_, retained);
}

}  // namespace hopgraph

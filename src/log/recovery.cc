#include "log/recovery.h"

#include <algorithm>
#include <optional>

#include "base/clock.h"
#include "base/random_token.h"
#include "log/etcd_keys.h"

namespace hopgraph {
namespace {

Status CheckNoSequencer(Etcd& etcd) {
  HG_ASSIGN_OR_RETURN(const EtcdEntry before, GetOrEmpty(etcd, etcd_keys::kSequencer));
  if (before.modified == 0) return OkStatus();
  Pause({}, std::chrono::seconds(1));  // Long enough for two renewals of its lease.
  HG_ASSIGN_OR_RETURN(const EtcdEntry after, GetOrEmpty(etcd, etcd_keys::kSequencer));
  if (after.modified == before.modified) return OkStatus();
  return FailedPrecondition("a storage node is running on this etcd; stop them all first");
}

Status Forked(uint64_t index) {
  return FailedPrecondition(
      "etcd and this folder disagree on record {}, as some node went on with a rewound etcd. Empty "
      "etcd, recover the folders of one history, and name the other nodes with --without",
      index);
}

std::string EncodeTokens(const std::map<ServerId, uint64_t>& tokens) {
  std::string out;
  for (const auto& [id, token] : tokens) {
    PutVarint(out, id);
    PutBigEndian(out, token);
  }
  return out;
}

// Closes the log to the nodes, and returns its head.
StatusOr<LogPosition> BeginRecovery(Etcd& etcd, const LogRemains& remains) {
  HG_RETURN_IF_ERROR(CheckNoSequencer(etcd));
  LogPosition head{.incarnation = remains.member.durable.incarnation};
  HG_ASSIGN_OR_RETURN(const EtcdEntry stored, GetOrEmpty(etcd, etcd_keys::kHead));
  if (stored.modified != 0) {
    ByteReader in(stored.value);
    if (head = DecodePosition(in); head.incarnation != remains.member.durable.incarnation) {
      return FailedPrecondition(
          "etcd holds the log of another cluster than this folder's; recover into an empty etcd");
    }
  }
  HG_RETURN_IF_ERROR(etcd.Run({{EtcdTxn::ModifiedAt(etcd_keys::kRecovering, 0)},
                               {EtcdTxn::Put(etcd_keys::kRecovering, EncodeTokens(remains.tokens)),
                                EtcdTxn::Put(etcd_keys::kHead, EncodePosition(head)),
                                EtcdTxn::Erase(etcd_keys::kSequencer)}})
                         .status());
  return head;
}

// Puts back the records that etcd lacks. Returns the position before the first that was kept.
StatusOr<LogPosition> RestoreRecords(Etcd& etcd, const LogRemains& remains,
                                     const LogPosition& head) {
  const LogPosition& applied = remains.member.durable;
  LogPosition start = applied;
  HG_RETURN_IF_ERROR(remains.for_each_record([&](std::string_view bytes) -> Status {
    const std::optional<Record> record = ParseRecord(bytes);
    if (!record) return DataLoss("a record of the log that this folder kept is damaged");
    if (record->index > applied.index) return OkStatus();
    if (record->index == head.index + 1 && record->previous_hash != head.hash) {
      return Forked(head.index);
    }
    if (record->index <= start.index) {
      start.index = record->index - 1;
      start.hash = record->previous_hash;
    }
    start.bytes -= record->size();
    const std::string key = etcd_keys::Record(record->index);
    HG_ASSIGN_OR_RETURN(const EtcdResult put, etcd.Run({{EtcdTxn::ModifiedAt(key, 0)},
                                                        {EtcdTxn::Put(key, std::string(bytes))},
                                                        {EtcdTxn::Get(key)}}));
    return put.succeeded || put.found[0][0].value == bytes ? OkStatus() : Forked(record->index);
  }));
  return start;
}

// For a folder that is not ahead of `head`.
Status CheckLeadsTo(Etcd& etcd, const LogPosition& applied, const LogPosition& head) {
  if (applied.index == head.index) return applied == head ? OkStatus() : Forked(head.index);
  HG_ASSIGN_OR_RETURN(const EtcdEntry next, GetOrEmpty(etcd, etcd_keys::Record(applied.index + 1)));
  const std::optional<Record> record = ParseRecord(next.value);  // A later folder may bring it.
  return !record || record->previous_hash == applied.hash ? OkStatus() : Forked(applied.index);
}

Status AdvanceHead(Etcd& etcd, const LogRemains& remains, const LogPosition& head,
                   const LogPosition& start) {
  const LogPosition& applied = remains.member.durable;
  const EtcdTxn txn{
      {EtcdTxn::ValueIs(etcd_keys::kHead, EncodePosition(head))},
      {EtcdTxn::Put(etcd_keys::kHead, EncodePosition(applied)),
       EtcdTxn::Put(etcd_keys::kTrimmed, EncodePosition(start) + EncodePosition(applied)),
       EtcdTxn::Put(etcd_keys::kRecovering, EncodeTokens(remains.tokens))}};
  HG_RETURN_IF_ERROR(StoreCheckpoint(etcd, txn.conditions, applied, remains.checkpoint).status());
  HG_ASSIGN_OR_RETURN(const EtcdResult result, etcd.Run(txn));
  if (result.succeeded) return OkStatus();
  return FailedPrecondition("the log changed meanwhile; recover one folder at a time");
}

}  // namespace

StatusOr<std::set<ServerId>> RecoverLog(Etcd& etcd, const LogRemains& remains,
                                        const std::set<ServerId>& lost) {
  const LogMember& member = remains.member;
  HG_ASSIGN_OR_RETURN(const LogPosition head, BeginRecovery(etcd, remains));
  HG_ASSIGN_OR_RETURN(const LogPosition start, RestoreRecords(etcd, remains, head));
  HG_RETURN_IF_ERROR(member.durable.index > head.index ? AdvanceHead(etcd, remains, head, start)
                                                       : CheckLeadsTo(etcd, member.durable, head));
  HG_RETURN_IF_ERROR(ReportMember(etcd, member));

  HG_ASSIGN_OR_RETURN(
      const EtcdResult state,
      etcd.Run({.then = {EtcdTxn::Put(etcd_keys::Recovered(member.token), ""),
                         EtcdTxn::Get(etcd_keys::kRecovered, etcd_keys::kRecoveredEnd),
                         EtcdTxn::Get(etcd_keys::kRecovering)}}));
  std::set<ServerId> awaited;
  if (state.found[2].empty()) return awaited;
  for (ByteReader in(state.found[2][0].value); !in.rest().empty();) {
    const auto id = static_cast<ServerId>(in.Varint());
    const std::string key = etcd_keys::Recovered(in.BigEndian());
    if (!lost.contains(id) && std::ranges::count(state.found[1], key, &EtcdEntry::key) == 0) {
      awaited.insert(id);
    }
  }
  if (!awaited.empty()) return awaited;
  std::string recovery;
  PutBigEndian(recovery, RandomToken());
  HG_RETURN_IF_ERROR(
      etcd.Run({.then = {EtcdTxn::Put(etcd_keys::kLastRecovery, recovery),
                         EtcdTxn::Erase(etcd_keys::kRecovering),
                         EtcdTxn::Erase(etcd_keys::kRecovered, etcd_keys::kRecoveredEnd)}})
          .status());
  return awaited;
}

}  // namespace hopgraph

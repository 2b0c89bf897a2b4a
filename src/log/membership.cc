#include "log/membership.h"

#include <algorithm>

#include "base/random_token.h"
#include "log/etcd_keys.h"
#include "log/etcd_log.h"

namespace hopgraph {

LogPosition LogSurvey::Floor() const {
  if (members.empty()) return trimmed;
  return std::ranges::min(members, {}, [](const LogMember& m) { return m.durable.index; }).durable;
}

// Once registered at position 0, the node holds off all trimming, so the checkpoint that it then
// reads stays, and so does the log after it.
StatusOr<LogStart> JoinLog(Etcd& etcd, LogMember member) {
  LogStart start{{.incarnation = RandomToken()}};
  HG_ASSIGN_OR_RETURN(const EtcdResult created,
                      etcd.Run({{EtcdTxn::ModifiedAt(etcd_keys::kHead, 0)},
                                {EtcdTxn::Put(etcd_keys::kHead, EncodePosition(start.position))},
                                {EtcdTxn::Get(etcd_keys::kHead)}}));
  if (!created.succeeded) {
    ByteReader in(created.found[0][0].value);
    start.position.incarnation = DecodePosition(in).incarnation;
  }
  member.durable = start.position;
  HG_RETURN_IF_ERROR(ReportMember(etcd, member));
  HG_ASSIGN_OR_RETURN(const LogSurvey survey, SurveyLog(etcd, start.position));
  if (survey.trimmed_revision == 0) return start;

  start.position = survey.checkpoint;
  const uint64_t index = survey.checkpoint.index;
  HG_ASSIGN_OR_RETURN(const EtcdResult pieces,
                      etcd.Run({.then = {EtcdTxn::Get(etcd_keys::CheckpointPiece(index, 0),
                                                      etcd_keys::CheckpointPiece(index + 1, 0))}}));
  if (pieces.found[0].empty()) return DataLoss("etcd has lost the log's checkpoint");
  for (const EtcdEntry& piece : pieces.found[0]) start.checkpoint += piece.value;
  return start;
}

StatusOr<LogSurvey> SurveyLog(Etcd& etcd, const LogPosition& known) {
  HG_ASSIGN_OR_RETURN(
      const EtcdResult result,
      etcd.Run({.then = {EtcdTxn::Get(etcd_keys::kHead), EtcdTxn::Get(etcd_keys::kTrimmed),
                         EtcdTxn::Get(etcd_keys::kMembers, etcd_keys::kMembersEnd),
                         EtcdTxn::Get(etcd_keys::kDropped, etcd_keys::kDroppedEnd),
                         EtcdTxn::Get(etcd_keys::kRecovering),
                         EtcdTxn::Get(etcd_keys::kLastRecovery)}}));
  HG_RETURN_IF_ERROR(CheckNotRecovering(result.found[4]));
  LogSurvey survey{.revision = result.revision};
  HG_ASSIGN_OR_RETURN(survey.head, CheckHead(result.found[0], known));
  for (const EtcdEntry& entry : result.found[1]) {
    ByteReader in(entry.value);
    survey.trimmed = DecodePosition(in);
    survey.checkpoint = DecodePosition(in);
    survey.trimmed_revision = entry.modified;
  }
  for (const EtcdEntry& entry : result.found[2]) {
    ByteReader in(entry.value);
    survey.members.push_back({in.BigEndian(), std::string(in.Sized()), DecodePosition(in),
                              std::string(in.Sized()), static_cast<uint32_t>(in.Varint()),
                              std::chrono::microseconds(in.Varint()), entry.modified});
    if (!in.ok()) return DataLoss("the value of {} in etcd is damaged", entry.key);
  }
  for (const EtcdEntry& entry : result.found[3]) {
    survey.dropped.push_back(ByteReader(entry.value).BigEndian());
  }
  for (const EtcdEntry& entry : result.found[5]) {
    survey.last_recovery = ByteReader(entry.value).BigEndian();
  }
  return survey;
}

Status ReportMember(Etcd& etcd, const LogMember& member) {
  std::string value;
  PutBigEndian(value, member.token);
  PutSized(value, member.address);
  value += EncodePosition(member.durable);
  PutSized(value, member.zone);
  PutVarint(value, member.replicas);
  PutVarint(value, member.round_trip.count());
  return etcd
      .Run({{EtcdTxn::ModifiedAt(etcd_keys::Dropped(member.token), 0)},
            {EtcdTxn::Put(etcd_keys::Member(member.token), value)}})
      .status();
}

Status DropMember(Etcd& etcd, uint64_t token) {
  std::string value;
  PutBigEndian(value, token);
  return etcd
      .Run({.then = {EtcdTxn::Put(etcd_keys::Dropped(token), value),
                     EtcdTxn::Erase(etcd_keys::Member(token))}})
      .status();
}

StatusOr<bool> WasDropped(Etcd& etcd, uint64_t token) {
  HG_ASSIGN_OR_RETURN(const EtcdResult result,
                      etcd.Run({.then = {EtcdTxn::Get(etcd_keys::Dropped(token))}}));
  return !result.found[0].empty();
}

StatusOr<bool> StoreCheckpoint(Etcd& etcd, const std::vector<EtcdTxn::Condition>& conditions,
                               const LogPosition& at, std::string_view checkpoint) {
  for (size_t piece = 0; piece * kEtcdValueBytes < checkpoint.size(); ++piece) {
    const std::string bytes(checkpoint.substr(piece * kEtcdValueBytes, kEtcdValueBytes));
    HG_ASSIGN_OR_RETURN(
        const EtcdResult stored,
        etcd.Run({conditions, {EtcdTxn::Put(etcd_keys::CheckpointPiece(at.index, piece), bytes)}}));
    if (!stored.succeeded) return false;
  }
  return true;
}

Status TrimLog(Etcd& etcd, const LogSurvey& survey, const LogPosition& at,
               std::string_view checkpoint) {
  const LogPosition floor = survey.Floor();
  HG_CHECK(floor.index <= at.index);
  EtcdTxn txn{
      {EtcdTxn::ModifiedAt(etcd_keys::kTrimmed, survey.trimmed_revision),
       EtcdTxn::CreatedBefore(etcd_keys::kMembers, etcd_keys::kMembersEnd, survey.revision + 1)}};
  HG_ASSIGN_OR_RETURN(const bool stored, StoreCheckpoint(etcd, txn.conditions, at, checkpoint));
  if (!stored) return OkStatus();
  txn.then = {
      EtcdTxn::Put(etcd_keys::kTrimmed, EncodePosition(floor) + EncodePosition(at)),
      EtcdTxn::Erase(etcd_keys::CheckpointPiece(0, 0), etcd_keys::CheckpointPiece(at.index, 0)),
      EtcdTxn::Erase(etcd_keys::Record(0), etcd_keys::Record(floor.index + 1))};
  HG_ASSIGN_OR_RETURN(const EtcdResult result, etcd.Run(txn));
  return result.succeeded ? etcd.Compact(result.revision) : OkStatus();
}

}  // namespace hopgraph

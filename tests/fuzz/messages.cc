// The log, backups, and what the processes of a cluster send each other.
#include <fstream>

#include "analytics/job.h"
#include "backup/folder.h"
#include "catalog/catalog.h"
#include "cluster/wire.h"
#include "driver.h"
#include "exec/hop_frames.h"
#include "exec/profile.h"
#include "formats/input.h"
#include "log/local_log.h"
#include "output.h"
#include "plan/pipeline_codec.h"
#include "temporary_folder.h"
#include "txn/replica_state.h"

namespace hopgraph::fuzz {
namespace {

using analytics::Packet;
using analytics::Unpacker;
using analytics::VertexId;
using Recoded = StatusOr<std::string>;
constexpr absl::StatusCode kDataLoss = absl::StatusCode::kDataLoss;

// For the values of cluster/wire.h.
template <class Unpack>
Decoder Packed(std::string name, Unpack unpack, std::string seed) {
  const auto recode = [unpack](std::string_view bytes) -> Recoded {
    HG_ASSIGN_OR_RETURN(const auto value, unpack(bytes));
    if constexpr (requires { *value; }) {
      return Pack(*value);
    } else {
      return Pack(value);
    }
  };
  return Codec(std::move(name), recode, {std::move(seed)});
}

Recoded RecodeProgress(std::string_view bytes) {
  ByteReader in(bytes);
  Progress progress = DecodeProgress(in);
  const HistoryGroup group = GetGroup(in);
  if (!in.ok()) return DataLoss("cut short");
  std::string out = EncodeProgress(progress);
  PutGroup(out, group);
  progress.Edit(kDefaultNamespace).uids.free.Take(1);
  return out;
}

Recoded RecodePlan(std::string_view bytes) {
  HG_ASSIGN_OR_RETURN(const Pipeline pipeline, DecodePipeline(bytes));
  return EncodePipeline(pipeline);
}

Recoded RecodeFrames(std::string_view bytes) {
  ByteReader in(bytes);
  HG_ASSIGN_OR_RETURN(const Batch batch, ReadBatchFrame(in));
  Profile profile;
  profile.AddEncoded(in);
  std::string out = Encoded(PutBatchFrame, batch);
  profile.Encode(out);
  return out;
}

Recoded RecodeAssignment(std::string_view bytes) {
  const Packet aligned(bytes);
  Packet out;
  try {
    Unpacker in(aligned);
    analytics::PutAssignment(analytics::GetAssignment(in), out);
  } catch (const std::runtime_error& error) {
    return DataLoss("{}", error.what());
  }
  return std::string(out);
}

bool CheckCatalog(std::string_view changes) {
  Catalog catalog;
  if (!Accepted(catalog.Apply(0, changes), kDataLoss)) return false;
  RequireEqual(catalog.Changes(0, catalog.version()), changes);
  for (const TabletPiece& piece : catalog.AllPieces()) {
    for (const ServerId server : catalog.Members(piece.holders)) catalog.Server(server);
  }
  for (const Namespace space : catalog.SchemaSpaces()) {
    const auto schema = catalog.Schema(space);
    for (const PredicateSchema* predicate : schema->Predicates()) {
      Require(schema->Find(predicate->name) == predicate && !NameOf(predicate->type).empty());
      for (const IndexSchema& index : predicate->indexes) {
        Require(FindTokenizer(NameOf(index.tokenizer)) == index.tokenizer);
      }
    }
  }
  return true;
}

// Whatever its file holds, a log gives back only records that were appended, in their order.
class SampleLog {
 public:
  SampleLog() {
    LocalLog log(folder_.path(), {}, 512);
    Require(log.CatchUp([](const LogPosition&, std::string_view) { return OkStatus(); }).ok());
    for (const std::string& group : groups_) Require(log.Append(group).ok());
    file_ = std::filesystem::directory_iterator(folder_.path())->path();
  }

  std::string Seed() const { return FileText(file_.string()); }

  bool Check(std::string_view bytes) const {
    std::ofstream(file_) << bytes;
    size_t next = 0;
    const auto visit = [&](const LogPosition& /*end*/, std::string_view group) {
      RequireEqual(group, groups_.at(next++));
      return OkStatus();
    };
    return Accepted(LocalLog(folder_.path(), {}).CatchUp(visit), kDataLoss);
  }

 private:
  const TemporaryFolder folder_;
  const Texts groups_ = {"a", "bb", "ccc"};
  std::filesystem::path file_;
};

// `entries` are a full backup before its compression.
bool CheckBackup(const TemporaryFolder& folder, std::string_view entries) {
  std::ofstream(folder.path() / BackupFile{.number = 1, .full = true}.Name())
      << Compressed(Compression::kZstd, entries);
  const auto chain = BackupChain::Check(folder.path(), std::nullopt, Budget());
  if (!chain.ok()) return false;
  EntrySplitter splitter(Budget());
  const auto split = [&](std::string_view bytes) {
    return splitter.Add(bytes, [](const LogEntry& entry) {
      Require(entry.type != kBackupTail);
      return OkStatus();
    });
  };
  Require(chain->Play(split).ok() && !splitter.within_entry());
  return true;
}

std::string SampleBackup(std::string_view catalog, std::string_view writes) {
  std::string place;
  PutPlace(place, {});
  std::string entries;
  EncodeEntry({.type = kBackupHead, .number = kBackupFormat, .body = place}, entries);
  EncodeEntry({.type = LogEntry::Type::kCatalog, .body = catalog}, entries);
  EncodeEntry({.type = LogEntry::Type::kCommit, .number = 1, .body = writes}, entries);
  EncodeEntry({.type = kBackupTail, .number = kBackupFormat, .body = place}, entries);
  return entries;
}

WriteSet SampleWrites() {
  const Column terms = SampleTerms();
  const Column nodes = SampleNodes(terms.size(), 1);
  const Column unbound = Column::Repeat({}, terms.size());
  WriteSet writes;
  writes.tablets[20] = {.cleared = {nodes, unbound},
                        .erased = {nodes, nodes, nodes},
                        .inserted = {unbound, nodes, terms},
                        .facets = Column::Repeat({Kind::kString, "f"}, terms.size())};
  return writes;
}

SchemaChange SampleSchema() {
  const IndexSchema index{Tokenizer::kHnsw, {{"metric", "cosine"}}};
  return {.dropped_predicates = {"a"},
          .predicates = {{.name = "b", .id = 20, .type = ValueType::kVector, .indexes = {index}}},
          .types = {{"T", {"b"}}}};
}

std::string SampleCatalog() {
  std::string changes;
  EncodeServerJoined({1, "a:1", "z", 2}, changes);
  EncodeServerJoined({2, "b:1"}, changes);
  EncodePiecePlaced({.tablet = {0, 20}, .holders = {1, 2}}, changes);
  EncodePiecePlaced({.tablet = {0, 20}, .first = 100, .since = 5, .holders = {2}}, changes);
  EncodeTabletFilled(0, 20, false, changes);
  EncodeServerState(1, ServerState::kDraining, changes);
  EncodeSchemaChanged(0, SampleSchema(), changes);
  EncodeTabletsEmptied(0, changes);
  return changes;
}

Texts SamplePlans() {
  const TriplePattern pattern{Var{0}, OwnedTerm(Term::Node(20)), Var{1}};
  const Expression condition{.op = Op::kNot, .arguments = {Expression::Variable(1)}};
  const Pipeline scan{{Step{Match{.pattern = pattern}, {0, 1}}}};
  Texts plans;
  for (const Step::Action& action : std::vector<Step::Action>{
           Match{.pattern = pattern, .search = IndexSearch{TokenQuery{.tokens = SampleTerms()}}},
           Intersection{.patterns = {pattern}}, HashJoin{.table = scan}, Correlate{.right = scan},
           Branches{.branches = {scan}}, Closure{.edge = scan}, Filter{condition},
           Group{.keys = {0}, .aggregates = {Aggregate{}}},
           TopSort{.keys = {SortKey{}}, .limit = 3}, Hop{.fragment = scan, .predicates = {20}}}) {
    plans.push_back(EncodePipeline({{Step{action}}}));
  }
  return plans;
}

std::string SampleFrames() {
  Batch batch{.rows = SampleTerms().size()};
  batch.Set(2, Share(SampleTerms()));
  batch.weights = std::make_shared<Buffer<uint64_t>>(batch.rows, 2);
  std::string frames = Encoded(PutBatchFrame, batch);
  Profile profile;
  profile[1].rows = 5;
  profile.Encode(frames);
  return frames;
}

}  // namespace

std::vector<Decoder> Decoders() {
  TabletStatistics statistics;
  statistics.families[0] = {.entries = 9,
                            .heavy_hitters = {{OwnedTerm::Name("x:a"), 3}},
                            .quantiles = {Term::Integer(1)}};
  Progress progress{.timestamp = 7};
  progress.Edit(kDefaultNamespace).uids.free.Remove(1000);
  std::string checkpoint = EncodeProgress(progress);
  PutGroup(checkpoint, {.entries = "a"});
  Packet assignment;
  const std::array<VertexId, 2> seeds = {1, 2};
  analytics::PutAssignment({.partitioning = {{0, 4}}, .weighted = true, .seeds = {seeds}},
                           assignment);
  const auto log = std::make_shared<SampleLog>();
  const auto backups = std::make_shared<TemporaryFolder>();
  return {
      Packed("writes", UnpackWrites, Pack(SampleWrites())),
      Packed("reads", UnpackReads, Pack(ReadSet{3, false, {20}, {{21, 30}}})),
      Packed("schema", UnpackSchemaChange, Pack(SampleSchema())),
      Packed("statistics", UnpackStatistics, Pack(statistics)),
      Codec("progress", RecodeProgress, {checkpoint}),
      Codec("plan", RecodePlan, SamplePlans()),
      Codec("frames", RecodeFrames, {SampleFrames()}),
      Codec("assignment", RecodeAssignment, {std::string(assignment)}),
      {"catalog", CheckCatalog, {SampleCatalog()}},
      {"log", std::bind_front(&SampleLog::Check, log), {log->Seed()}},
      {"backup",
       [backups](std::string_view entries) { return CheckBackup(*backups, entries); },
       {SampleBackup(SampleCatalog(), Pack(SampleWrites()))}},
  };
}

}  // namespace hopgraph::fuzz

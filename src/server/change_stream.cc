#include "server/change_stream.h"

#include <absl/container/flat_hash_map.h>

#include <set>

#include "base/clock.h"
#include "cluster/archive.h"
#include "proto/hopgraph.pb.h"
#include "server/outage.h"
#include "term/facets.h"
#include "term/iri.h"
#include "term/literal.h"
#include "term/typed_names.h"

namespace hopgraph {
namespace {

using Edit = v1::Change::Edit;

// Turns one page of commits into messages.
class ChangeWriter {
 public:
  using Send = absl::FunctionRef<Status(const v1::Change&)>;

  // `wanted` has predicates as N-Triples writes them, or none for all.
  ChangeWriter(const std::set<std::string>& wanted, Send send) : wanted_(wanted), send_(send) {}

  // One call names the nodes of all the commits, before any is written.
  Status Name(RequestContext& context, Names& names, std::span<const LoggedCommit> commits) {
    Column nodes;
    const auto add = [&](Term term) {
      if (term.kind == Kind::kNode && term.payload != kGraphRegistry &&
          rows_.try_emplace(term.payload, nodes.size()).second) {
        nodes.Append(term);
      }
    };
    for (const LoggedCommit& commit : commits) {
      for (const auto& [predicate, tablet] : commit.writes.tablets) {
        add(Term::Node(predicate));
        const Statements& erased = tablet.erased;
        const Statements& inserted = tablet.inserted;
        for (const Column* column :
             {&tablet.cleared.subjects, &erased.graphs, &erased.subjects, &erased.objects,
              &inserted.graphs, &inserted.subjects, &inserted.objects}) {
          for (size_t row = 0; row < column->size(); ++row) add((*column)[row]);
        }
      }
    }
    HG_ASSIGN_OR_RETURN(names_, names.ToNames(context, nodes));
    return OkStatus();
  }

  Status WriteAll(std::span<const LoggedCommit> commits) {
    for (const LoggedCommit& commit : commits) HG_RETURN_IF_ERROR(Write(commit));
    return OkStatus();
  }

 private:
  std::string TextOf(Term term) const {
    if (!term.bound()) return "";
    return ToString(term.kind == Kind::kNode ? names_[rows_.at(term.payload)] : term);
  }

  Edit& Add(const char* op, const std::string& predicate) {
    Edit& edit = *change_.add_edits();
    edit.set_op(op);
    edit.set_predicate(predicate);
    return edit;
  }

  // Keeps each message well below gRPC's default limit, unless one edit passes that.
  Status SendIfFull() {
    constexpr size_t kMessageBytes = 1 << 20;
    bytes_ += change_.edits().rbegin()->ByteSizeLong();
    if (bytes_ < kMessageBytes) return OkStatus();
    change_.set_more(true);
    HG_RETURN_IF_ERROR(send_(change_));
    change_.clear_edits();
    bytes_ = 0;
    return OkStatus();
  }

  Status Write(const LoggedCommit& commit) {
    change_.Clear();
    bytes_ = 0;
    change_.set_position(PublicTimestamp(commit.timestamp));
    change_.set_load(commit.is_load);
    change_.set_schema_changed(commit.alters_schema && wanted_.empty());
    if (commit.writes.clear_default_graph) Add("clear", "");
    if (commit.writes.clear_named_graphs) Add("clear", "").set_graph("*");
    for (const auto& [id, tablet] : commit.writes.tablets) {
      if (id == kGraphRegistry) continue;
      const std::string predicate = TextOf(Term::Node(id));
      if (wanted_.empty() || wanted_.contains(predicate))
        HG_RETURN_IF_ERROR(Write(predicate, tablet));
    }
    if (change_.edits().empty() && !change_.more() && !change_.load() && !change_.schema_changed())
      return OkStatus();
    change_.set_more(false);
    return send_(change_);
  }

  Status Write(const std::string& predicate, const TabletWrites& tablet) {
    if (tablet.clear_default_graph) Add("clear", predicate);
    for (size_t row = 0; row < tablet.cleared.size(); ++row) {
      Edit& edit = Add("clear", predicate);
      edit.set_subject(TextOf(tablet.cleared.subjects[row]));
      if (const Term tag = tablet.cleared.languages[row]; tag.bound())
        edit.set_language(std::string(tag.text().value()));
      HG_RETURN_IF_ERROR(SendIfFull());
    }
    for (const Statements* statements : {&tablet.erased, &tablet.inserted}) {
      const bool inserts = statements == &tablet.inserted;
      for (size_t row = 0; row < statements->size(); ++row) {
        Edit& edit = Add(inserts ? "insert" : "delete", predicate);
        edit.set_subject(TextOf(statements->subjects[row]));
        edit.set_object(TextOf(statements->objects[row]));
        edit.set_graph(TextOf(statements->graphs[row]));
        if (inserts && row < tablet.facets.size()) SetFacets(tablet.facets[row], edit);
        HG_RETURN_IF_ERROR(SendIfFull());
      }
    }
    return OkStatus();
  }

  static void SetFacets(Term packed, Edit& edit) {
    edit.set_sets_facets(packed.bound());
    TextArena arena;
    for (const Facet& facet : UnpackFacets(packed, arena)) {
      (*edit.mutable_facets())[std::string(facet.key)] = ToString(facet.value);
    }
  }

  const std::set<std::string>& wanted_;
  const Send send_;
  absl::flat_hash_map<NodeId, size_t> rows_;  // In `names_`.
  Column names_;
  v1::Change change_;
  size_t bytes_ = 0;
};

StatusOr<Timestamp> StartOf(RequestContext& context, Cluster& cluster,
                            const v1::ChangesRequest& request) {
  // A storage node may have shown a commit that the sequencer is about to.
  constexpr int kLooks = 10;
  for (int look = 1;; ++look) {
    HG_ASSIGN_OR_RETURN(const auto now, cluster.TakeSnapshot(context));
    if (!request.has_from()) return now->timestamp();
    if (SnapshotOf(request.from()) <= now->timestamp()) return SnapshotOf(request.from());
    if (look == kLooks || !Pause(context.stop_token(), std::chrono::milliseconds(50))) {
      return InvalidArgument("position {} is past the last commit, {}", request.from(),
                             PublicTimestamp(now->timestamp()));
    }
  }
}

// The commits are charged to `memory`. A failure leaves `cursor` as it was.
StatusOr<std::vector<LoggedCommit>> ReadNamedCommits(RequestContext& context, Cluster& cluster,
                                                     ChangeCursor& cursor, ChangeWriter& writer,
                                                     Reservation& memory) {
  ChangeCursor next = cursor;
  HG_ASSIGN_OR_RETURN(std::vector<LoggedCommit> commits, cluster.ReadCommits(context, next));
  if (!commits.empty()) {
    size_t bytes = 0;
    for (const LoggedCommit& commit : commits) bytes += commit.writes.bytes();
    HG_RETURN_IF_ERROR(memory.Resize(bytes));
    HG_ASSIGN_OR_RETURN(const auto snapshot, cluster.TakeSnapshot(context));
    HG_RETURN_IF_ERROR(writer.Name(context, snapshot->names(), commits));
  }
  cursor = next;
  return commits;
}

Status FollowCommits(Visit& visit, const v1::ChangesRequest& request,
                     const std::set<std::string>& wanted, ChangeWriter::Send send) {
  RequestContext& context = visit.context();
  Cluster& cluster = visit.backend().cluster;
  ChangeCursor cursor;
  HG_ASSIGN_OR_RETURN(cursor.after, StartOf(context, cluster, request));
  Outage outage;
  for (std::optional<Timestamp> told;;) {
    if (std::exchange(told, cursor.after) != cursor.after) {
      v1::Change progress;
      progress.set_position(PublicTimestamp(cursor.after));
      HG_RETURN_IF_ERROR(send(progress));
    }
    ChangeWriter writer(wanted, send);
    Reservation memory(context.budget());
    const auto commits = ReadNamedCommits(context, cluster, cursor, writer, memory);
    HG_RETURN_IF_ERROR(visit.CheckSubscription());
    const Status& read = commits.status();
    const bool may_pass =
        absl::IsUnavailable(read) || absl::IsResourceExhausted(read) || MayBeKeptElsewhere(read);
    if (may_pass && outage.Outlast(context)) continue;
    if (absl::IsOutOfRange(read)) {
      return {absl::StatusCode::kOutOfRange,
              fmt::format("the commits after position {} have been trimmed; see --history",
                          PublicTimestamp(cursor.after))};
    }
    HG_RETURN_IF_ERROR(read);
    outage.End();
    HG_RETURN_IF_ERROR(writer.WriteAll(*commits));
  }
}

}  // namespace

Status StreamChanges(Visit& visit, const v1::ChangesRequest& request,
                     absl::FunctionRef<Status(const v1::Change&)> send) {
  std::set<std::string> wanted;
  for (const std::string& predicate : request.predicates()) {
    const OwnedTerm iri = OwnedTerm::Name(IriOfTypedPredicate(predicate));
    HG_RETURN_IF_ERROR(CheckIri(iri.get().text().value()));
    wanted.insert(ToString(iri.get()));
  }
  return visit.Subscribe([&] { return FollowCommits(visit, request, wanted, send); });
}

}  // namespace hopgraph

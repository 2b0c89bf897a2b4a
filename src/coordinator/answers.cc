#include "coordinator/answers.h"

#include <absl/container/flat_hash_set.h>

#include <mutex>

#include "coordinator/graph_queries.h"
#include "coordinator/node_columns.h"
#include "coordinator/template_filler.h"
#include "exec/batch_ops.h"
#include "exec/distinct_rows.h"

namespace hopgraph {
namespace {

using Columns = std::span<const Column* const>;

// The triples that a CONSTRUCT has already sent. Thread-safe.
class SentTriples {
 public:
  explicit SentTriples(RequestContext& context) : triples_(SpillContext(context), {0, 1, 2}, {}) {}

  // Drops the rows of `quads` that were sent or that must wait, and remembers them all.
  Status KeepNew(Quads& quads) {
    const Batch batch{
        .rows = quads.size(),
        .columns = {Borrow(quads.subjects), Borrow(quads.predicates), Borrow(quads.objects)}};
    HG_ASSIGN_OR_RETURN(const Selection fresh, triples_.Add(batch));
    KeepRows(fresh, quads);
    return OkStatus();
  }

  // Hands over the new triples among those that had to wait.
  Status Finish(absl::FunctionRef<Status(const Quads&)> send) {
    return triples_.Finish(/*in_order=*/false, [&](const Batch& batch) {
      return send(
          {*batch.column(0), *batch.column(1), *batch.column(2), Column::Repeat({}, batch.rows)});
    });
  }

 private:
  DistinctRows triples_;
};

// The nodes that a DESCRIBE has reached, and those of them that it has yet to describe.
// Thread-safe.
class Frontier {
 public:
  explicit Frontier(MemoryBudget& budget) : memory_(budget) {}

  // Adds the nodes of `terms` whose rows `wanted` accepts. A name without an id has no statements.
  Status Add(const Column& terms, absl::FunctionRef<bool(size_t row)> wanted) {
    const std::lock_guard lock(mutex_);
    for (size_t row = 0; row < terms.size(); ++row) {
      const Term term = terms[row];
      if (term.kind == Kind::kNode && wanted(row) && reached_.insert(term.payload).second) {
        waiting_.Append(term);
      }
    }
    return memory_.Resize(2 * reached_.capacity() * sizeof(NodeId));
  }
  Status Add(const Column& terms) {
    return Add(terms, [](size_t) { return true; });
  }

  // Only between queries.
  Column Take() { return std::exchange(waiting_, {}); }

 private:
  std::mutex mutex_;
  Reservation memory_;
  absl::flat_hash_set<NodeId> reached_;
  Column waiting_;
};

StatusOr<Quads> NameStatements(Reader& reader, Columns columns, size_t count) {
  HG_ASSIGN_OR_RETURN(std::vector<Column> named,
                      NameColumns(reader.context(), reader.snapshot().names(), columns));
  return Quads{std::move(named[0]), std::move(named[1]), std::move(named[2]),
               named.size() > 3 ? std::move(named[3]) : Column::Repeat({}, count)};
}

Status SendStatements(Reader& reader, const Query& query, ResultSink& sink) {
  return reader.Run(query, [&](Columns columns, size_t count) -> Status {
    HG_ASSIGN_OR_RETURN(const Quads quads, NameStatements(reader, columns, count));
    return sink.Statements(quads);
  });
}

Status FindResources(Reader& reader, const sparql::Describe& describe, Frontier& frontier) {
  Column names;
  for (const OwnedTerm& resource : describe.resources) names.Append(resource.get());
  if (!names.empty()) {
    Snapshot& snapshot = reader.snapshot();
    HG_ASSIGN_OR_RETURN(const Column ids,
                        snapshot.names().ToIds(reader.context(), names, snapshot.id_limit()));
    HG_RETURN_IF_ERROR(frontier.Add(ids));
  }
  if (describe.query.outputs.empty()) return OkStatus();
  return reader.Run(describe.query, [&](Columns columns, size_t) -> Status {
    for (const Column* column : columns) HG_RETURN_IF_ERROR(frontier.Add(*column));
    return OkStatus();
  });
}

}  // namespace

Status Answer(Reader& reader, const sparql::Select& select, ResultSink& sink) {
  HG_RETURN_IF_ERROR(sink.BeginTable(select.names));
  HG_RETURN_IF_ERROR(reader.Run(select.query, [&](Columns columns, size_t count) -> Status {
    HG_ASSIGN_OR_RETURN(const std::vector<Column> named,
                        NameColumns(reader.context(), reader.snapshot().names(), columns));
    return sink.Rows(named, count);
  }));
  return sink.End();
}

Status Answer(Reader& reader, const sparql::Ask& ask, ResultSink& sink) {
  HG_ASSIGN_OR_RETURN(const bool found, reader.HasRows(ask.query));
  HG_RETURN_IF_ERROR(sink.Boolean(found));
  return sink.End();
}

Status Answer(Reader& reader, const sparql::Construct& construct, ResultSink& sink) {
  RequestContext& context = reader.context();
  Names& names = reader.snapshot().names();
  // With its constants resolved, equal statements are equal before they are named.
  HG_ASSIGN_OR_RETURN(
      const sparql::Template statements,
      ResolveConstants(context, names, reader.snapshot().id_limit(), construct.statements));
  TemplateFiller filler(statements);
  SentTriples sent(context);
  const auto send = [&](const Quads& quads) -> Status {
    HG_ASSIGN_OR_RETURN(Quads named, NameQuads(context, names, quads));
    DropBlankPredicates(named.predicates, named);
    return named.empty() ? OkStatus() : sink.Statements(named);
  };
  const auto send_new = [&](Quads quads) -> Status {
    HG_RETURN_IF_ERROR(context.Check());
    if (construct.may_repeat) HG_RETURN_IF_ERROR(sent.KeepNew(quads));
    return send(quads);
  };
  HG_RETURN_IF_ERROR(sink.BeginGraph());
  HG_RETURN_IF_ERROR(reader.Run(construct.query, [&](Columns columns, size_t count) {
    return filler.Fill(columns, count, send_new);
  }));
  HG_RETURN_IF_ERROR(sent.Finish(send));
  return sink.End();
}

Status Answer(Reader& reader, const sparql::Describe& describe, ResultSink& sink) {
  Frontier frontier(reader.context().budget());
  HG_RETURN_IF_ERROR(FindResources(reader, describe, frontier));
  HG_RETURN_IF_ERROR(sink.BeginGraph());
  for (Column subjects = frontier.Take(); !subjects.empty(); subjects = frontier.Take()) {
    Query level = StatementsIn(describe.graph);
    Values values{.variables = {level.outputs[0]}, .rows = subjects.size()};
    values.columns.push_back(std::move(subjects));
    level.relation.clauses.emplace(level.relation.clauses.begin(), std::move(values));
    HG_RETURN_IF_ERROR(reader.Run(level, [&](Columns columns, size_t count) -> Status {
      HG_ASSIGN_OR_RETURN(const Quads quads, NameStatements(reader, columns, count));
      HG_RETURN_IF_ERROR(frontier.Add(
          *columns[2], [&](size_t row) { return quads.objects[row].is_blank_name(); }));
      return sink.Statements(quads);
    }));
  }
  return sink.End();
}

Status ExportGraphs(Reader& reader, GraphTarget::Type type, const OwnedTerm& graph,
                    ResultSink& sink) {
  if (type == GraphTarget::Type::kNamed) {
    HG_ASSIGN_OR_RETURN(const bool exists, reader.HasRows(GraphExistence(graph)));
    if (!exists) return NoSuchGraph(graph);
  }
  HG_RETURN_IF_ERROR(sink.BeginGraph());
  HG_RETURN_IF_ERROR(SendStatements(reader, StatementsIn(ScopeOfGraph(graph)), sink));
  if (type == GraphTarget::Type::kDataset) {
    HG_RETURN_IF_ERROR(SendStatements(reader, NamedStatements(), sink));
  }
  return sink.End();
}

}  // namespace hopgraph

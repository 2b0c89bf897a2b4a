#include "coordinator/live_query.h"

#include <algorithm>
#include <mutex>

#include "coordinator/answers.h"
#include "coordinator/dql_engine.h"
#include "coordinator/node_columns.h"
#include "plan/children.h"
#include "plan/pipeline.h"
#include "term/literal.h"

namespace hopgraph {
namespace {

uint64_t DigestOfText(std::string_view text) { return std::hash<std::string_view>()(text); }

Status CheckResultSize(size_t bytes) {
  if (bytes <= kMostLiveResultBytes) return OkStatus();
  return InvalidArgument("the result passes the limit of {} MiB for a live query",
                         kMostLiveResultBytes >> 20);
}

// Writes the document of an answer, and works out its digest.
class LiveSink final : public ResultSink {
 public:
  LiveSink(Format format, bool ordered, LiveAnswer& answer, Reservation& memory)
      : ordered_(ordered),
        digest_(answer.digest),
        writer_(MakeResultWriter(format, [&answer, &memory](std::string_view text) {
          HG_RETURN_IF_ERROR(CheckResultSize(answer.document.size() + text.size()));
          answer.document += text;
          return memory.Grow(2 * text.size());
        })) {}

  Status Boolean(bool value) override {
    digest_ = value ? 1 : 0;
    return writer_->Boolean(value);
  }
  Status BeginTable(std::span<const std::string> variables) override {
    return writer_->BeginTable(variables);
  }
  Status Rows(std::span<const Column> columns, size_t count) override {
    std::vector<const Column*> all;
    for (const Column& column : columns) all.push_back(&column);
    Digest(all, count);
    return writer_->Rows(columns, count);
  }
  Status BeginGraph() override { return writer_->BeginGraph(); }
  Status Statements(const Quads& quads) override {
    Digest(ColumnsOf(quads), quads.size());
    return writer_->Statements(quads);
  }
  Status End() override { return writer_->End(); }

 private:
  void Digest(std::span<const Column* const> columns, size_t count) {
    const std::lock_guard lock(mutex_);
    for (size_t row = 0; row < count; ++row) {
      line_ = ordered_ ? std::to_string(rows_++) : "";
      for (const Column* column : columns) AppendNTriples((*column)[row], line_ += ' ');
      digest_ += MixBits(DigestOfText(line_));
    }
  }

  const bool ordered_;
  std::mutex mutex_;  // Guards the three below.
  uint64_t& digest_;
  uint64_t rows_ = 0;
  std::string line_;
  const std::unique_ptr<ResultSink> writer_;
};

Status CheckOnlyReadsTheStore(const Relation& relation) {
  Status status;
  for (const Clause& clause : relation.clauses) {
    if (std::holds_alternative<Service>(clause) || std::holds_alternative<Invoke>(clause)) {
      return InvalidArgument("a live query cannot use SERVICE or INVOKE");
    }
    ForEachChild(clause,
                 [&](const Relation& child) { status.Update(CheckOnlyReadsTheStore(child)); });
  }
  return status;
}

template <class Form>
Status AnswerLive(Reader& reader, const Form& form, const std::string& format_name,
                  LiveAnswer& answer, Reservation& memory) {
  constexpr bool kIsGraph =
      std::is_same_v<Form, sparql::Construct> || std::is_same_v<Form, sparql::Describe>;
  const std::vector<Clause>& clauses = form.query.relation.clauses;
  HG_RETURN_IF_ERROR(CheckOnlyReadsTheStore(form.query.relation));
  std::optional<Format> format = kIsGraph ? Format::kNTriples : Format::kJson;
  if (!format_name.empty()) format = FormatOfName(format_name);
  if (!format) return InvalidArgument("'{}' is not the name of a format", format_name);
  const bool sorts = std::ranges::any_of(
      clauses, [](const Clause& clause) { return std::holds_alternative<Sort>(clause); });
  if (std::is_same_v<Form, sparql::Describe>) answer.reads.AddUnknownSubjects();
  LiveSink sink(*format, sorts && !kIsGraph, answer, memory);
  return Answer(reader, form, sink);
}

Status RunLiveSparql(RequestContext& context, Snapshot& snapshot, const LiveQuery& query,
                     LiveAnswer& answer, Reservation& memory) {
  if (!query.parameters.empty()) return InvalidArgument("parameters as plain text are for DQL");
  Reservation parsing(context.budget());
  HG_ASSIGN_OR_RETURN(const sparql::Request parsed,
                      sparql::Parse(context, query.text,
                                    {.allow = sparql::Allow::kQuery,
                                     .base_iri = query.base_iri,
                                     .parameters = &query.sparql_parameters},
                                    parsing));
  Reader reader(context, snapshot, {}, &answer.reads);
  return std::visit(
      Overloaded{
          [](const sparql::Update&) { return Internal("an update has passed for a query"); },
          [&](const auto& form) { return AnswerLive(reader, form, query.format, answer, memory); },
      },
      parsed);
}

Status RunLiveDql(RequestContext& context, Snapshot& snapshot, const LiveQuery& query,
                  LiveAnswer& answer, Reservation& memory) {
  if (!query.sparql_parameters.empty())
    return InvalidArgument("'sparql_parameters' are not for DQL");
  if (!query.format.empty() && FormatOfName(query.format) != Format::kJson) {
    return InvalidArgument("a DQL query's result comes only as json");
  }
  HG_ASSIGN_OR_RETURN(const dql::Request parsed,
                      dql::ParseAnyRequest(query.text, query.parameters));
  if (!parsed.mutations.empty()) return InvalidArgument("a live query cannot make mutations");
  HG_RETURN_IF_ERROR(dql::CheckRequest(parsed));
  SnapshotEngine engine(context, snapshot, {}, &answer.reads);
  Reservation working(context.budget());
  HG_ASSIGN_OR_RETURN(dql::Answer evaluated, dql::Evaluate(engine, parsed.query, {}, working));
  answer.document = std::move(evaluated.body);
  answer.digest = DigestOfText(answer.document);
  HG_RETURN_IF_ERROR(CheckResultSize(answer.document.size()));
  return memory.Grow(answer.document.capacity());
}

}  // namespace

StatusOr<LiveAnswer> RunLiveQuery(RequestContext& context, Cluster& cluster, const LiveQuery& query,
                                  Reservation& memory) {
  HG_ASSIGN_OR_RETURN(const auto snapshot, cluster.TakeSnapshot(context));
  LiveAnswer answer;
  HG_RETURN_IF_ERROR(
      (query.is_dql ? RunLiveDql : RunLiveSparql)(context, *snapshot, query, answer, memory));
  HG_RETURN_IF_ERROR(answer.reads.Resolve(context, *snapshot));
  return answer;
}

}  // namespace hopgraph

#include "server/wire.h"

#include <array>

#include "coordinator/dql_commands.h"
#include "coordinator/dql_service.h"
#include "proto/hopgraph.pb.h"
#include "server/arrays.h"
#include "term/column_codec.h"
#include "term/iri.h"
#include "term/literal.h"

namespace hopgraph {
namespace {

using Allow = SparqlRequest::Allow;
using Wire = v1::SparqlRequest;

constexpr size_t kPieceBytes = size_t{2} << 20;

// In the order of their numbers on the wire.
constexpr std::array kAllows = {Allow::kEither, Allow::kQuery, Allow::kUpdate};
constexpr std::array kExplains = {Explain::kNo, Explain::kPlan, Explain::kProfile};

int NumberOf(const auto& values, auto value) {
  return static_cast<int>(std::ranges::find(values, value) - values.begin());
}

// The fields that a request has in either language.
void SetManner(const auto& request, auto& message) {
  message.set_text(std::string(request.text));
  message.set_allow(static_cast<Wire::Allow>(NumberOf(kAllows, request.allow)));
  message.set_explain(static_cast<Wire::Explain>(NumberOf(kExplains, request.explain)));
  if (request.transaction.id != 0) ToWire(request.transaction, *message.mutable_transaction());
}

Status ReadManner(const auto& message, auto& request) {
  if (!Wire::Allow_IsValid(message.allow()) || !Wire::Explain_IsValid(message.explain())) {
    return InvalidArgument("'allow' or 'explain' has a value that this server does not know");
  }
  // It would commit at once what its client means to hold back.
  if (message.has_transaction() && message.transaction().id() == 0) {
    return InvalidArgument("'transaction' needs the id that Begin gave");
  }
  request.text = message.text();
  request.allow = kAllows[message.allow()];
  request.explain = kExplains[message.explain()];
  request.transaction = FromWire(message.transaction());
  return OkStatus();
}

void SetTerm(Term term, v1::Term& message) {
  if (!term.bound()) return;
  LexicalBuffer buffer;
  std::string lexical(Lexical(term, buffer));
  if (term.kind == Kind::kName) return message.set_iri(std::move(lexical));
  message.set_text(std::move(lexical));
  if (term.kind == Kind::kLangString) {
    message.set_language(std::string(term.text().annotation()));
  } else if (term.kind != Kind::kString) {
    message.set_datatype(std::string(Datatype(term)));
  }
}

StatusOr<Term> ReadTerm(const v1::Term& message, TextArena& arena) {
  const int annotations = !message.language().empty() + !message.datatype().empty();
  if (annotations > (message.has_text() ? 1 : 0)) {
    return InvalidArgument(
        "only a parameter's 'text' takes a language or a datatype, and not both");
  }
  if (message.has_iri()) return arena.Make(Kind::kName, message.iri());
  if (message.has_integer()) return Term::Integer(message.integer());
  if (message.has_real()) return Term::Double(message.real());
  if (message.has_boolean()) return Term::Boolean(message.boolean());
  if (!message.has_text()) return Term{};
  return message.language().empty()
             ? MakeLiteral(message.text(), message.datatype(), arena)
             : arena.Make(Kind::kLangString, message.text(), message.language());
}

using ColumnPointers = std::vector<const Column*>;

ColumnPointers PointersTo(std::span<const Column> columns) {
  ColumnPointers pointers;
  pointers.reserve(columns.size());
  for (const Column& column : columns) pointers.push_back(&column);
  return pointers;
}

ColumnPointers PointersTo(const Quads& quads) {
  const auto columns = ColumnsOf(quads);
  return {columns.begin(), columns.end()};
}

Status ForEachPiece(const ColumnPointers& columns, size_t count,
                    absl::FunctionRef<Status(size_t begin, size_t end)> visit) {
  for (size_t begin = 0, end = 0; begin < count; begin = end) {
    for (size_t size = 0; end < count; ++end) {
      for (const Column* column : columns) {
        const Term term = (*column)[end];
        size += sizeof(Term) + TextBytes(term);
      }
      if (size > kPieceBytes && end > begin) break;
    }
    HG_RETURN_IF_ERROR(visit(begin, end));
  }
  return OkStatus();
}

Status Pack(const ColumnPointers& columns, size_t count, PieceConsumer consume) {
  return ForEachPiece(columns, count, [&](size_t begin, size_t end) {
    std::string bytes;
    for (const Column* column : columns) EncodeColumn(*column, begin, end, bytes);
    return consume(std::move(bytes), end - begin);
  });
}

Status AsArrays(const ColumnPointers& columns, size_t count, ArraysConsumer consume) {
  return ForEachPiece(columns, count, [&](size_t begin, size_t end) {
    v1::Result::Rows rows;
    rows.set_count(end - begin);
    for (const Column* column : columns) EncodeArray(*column, begin, end, *rows.add_arrays());
    return consume(rows);
  });
}

}  // namespace

void ToWire(const SparqlRequest& request, v1::SparqlRequest& message) {
  SetManner(request, message);
  message.set_base_iri(request.base_iri);
  for (const std::string& iri : request.default_graphs) message.add_default_graphs(iri);
  for (const std::string& iri : request.named_graphs) message.add_named_graphs(iri);
  message.set_unoptimized(!request.optimize);
  for (const auto& [name, terms] : request.parameters) {
    v1::Parameter& parameter = (*message.mutable_parameters())[name];
    for (size_t i = 0; i < terms.size(); ++i) SetTerm(terms[i], *parameter.add_terms());
  }
}

StatusOr<SparqlRequest> FromWire(const v1::SparqlRequest& message) {
  if (!message.base_iri().empty()) HG_RETURN_IF_ERROR(CheckIri(message.base_iri()));
  for (const auto* iris : {&message.default_graphs(), &message.named_graphs()}) {
    for (const std::string& iri : *iris) HG_RETURN_IF_ERROR(CheckIri(iri));
  }
  SparqlRequest request{
      .base_iri = message.base_iri(),
      .default_graphs = {message.default_graphs().begin(), message.default_graphs().end()},
      .named_graphs = {message.named_graphs().begin(), message.named_graphs().end()},
      .optimize = !message.unoptimized()};
  HG_RETURN_IF_ERROR(ReadManner(message, request));
  const auto arena = message.parameters().empty() ? nullptr : std::make_shared<TextArena>();
  for (const auto& [name, parameter] : message.parameters()) {
    Column& terms = request.parameters[name];
    terms.Retain(arena);
    for (const v1::Term& given : parameter.terms()) {
      HG_ASSIGN_OR_RETURN(const Term term, ReadTerm(given, *arena));
      terms.Append(term);
    }
  }
  return request;
}

void ToWire(const DqlText& request, v1::DqlRequest& message) {
  SetManner(request, message);
  message.mutable_parameters()->insert(request.parameters.begin(), request.parameters.end());
}

StatusOr<DqlText> FromWire(const v1::DqlRequest& message) {
  DqlText request;
  HG_RETURN_IF_ERROR(ReadManner(message, request));
  for (const auto& [name, value] : message.parameters()) request.parameters[name] = value;
  return request;
}

void ToWire(const TransactionHandle& transaction, v1::Transaction& message) {
  message.set_id(transaction.id);
  message.set_ticket(transaction.ticket);
}

TransactionHandle FromWire(const v1::Transaction& message) {
  return {message.id(), message.ticket()};
}

void ToWire(const DqlAlteration& alteration, v1::AlterRequest& message) {
  using Type = DqlAlteration::Type;
  switch (alteration.type) {
    case Type::kSchema:
      return message.set_schema(alteration.text);
    case Type::kDropAll:
      return message.set_drop_all(true);
    case Type::kDropData:
      return message.set_drop_data(true);
    case Type::kDropPredicate:
      return message.set_drop_predicate(alteration.text);
    case Type::kDropType:
      return message.set_drop_type(alteration.text);
  }
}

StatusOr<DqlAlteration> FromWire(const v1::AlterRequest& message) {
  using Type = DqlAlteration::Type;
  if (message.has_schema()) return DqlAlteration{Type::kSchema, message.schema()};
  if (message.drop_all()) return DqlAlteration{Type::kDropAll};
  if (message.drop_data()) return DqlAlteration{Type::kDropData};
  if (message.has_drop_predicate()) {
    return DqlAlteration{Type::kDropPredicate, message.drop_predicate()};
  }
  if (message.has_drop_type()) return DqlAlteration{Type::kDropType, message.drop_type()};
  return InvalidArgument("the request holds neither a schema nor a drop");
}

void ToWire(const GraphTarget& target, v1::Target& message) {
  if (target.type == GraphTarget::Type::kDefault) message.set_default_graph(true);
  if (target.type == GraphTarget::Type::kNamed) message.set_named_graph(target.iri);
}

StatusOr<GraphTarget> FromWire(const v1::Target& message) {
  if (message.has_default_graph()) return GraphTarget{GraphTarget::Type::kDefault};
  if (!message.has_named_graph()) return GraphTarget{};
  HG_RETURN_IF_ERROR(CheckIri(message.named_graph()));
  return GraphTarget{GraphTarget::Type::kNamed, message.named_graph()};
}

void ToWire(const AlgorithmRequest& request, v1::RunRequest& message) {
  message.set_algorithm(request.algorithm);
  message.mutable_edges()->Assign(request.edges.begin(), request.edges.end());
  message.mutable_vertices()->Assign(request.vertices.begin(), request.vertices.end());
  message.set_undirected(request.undirected);
  message.set_weight_facet(request.weight_facet);
  message.mutable_parameters()->insert(request.parameters.begin(), request.parameters.end());
  for (const auto& [set, vertex] : request.seeds) {
    v1::RunRequest::Seed& seed = *message.add_seeds();
    seed.set_set(set);
    seed.set_vertex(vertex);
  }
  message.set_write(request.write);
  message.set_replace(request.replace);
  if (request.checkpoint_seconds) message.set_checkpoint_seconds(*request.checkpoint_seconds);
}

AlgorithmRequest FromWire(const v1::RunRequest& message) {
  AlgorithmRequest request{.algorithm = message.algorithm(),
                           .edges = {message.edges().begin(), message.edges().end()},
                           .vertices = {message.vertices().begin(), message.vertices().end()},
                           .undirected = message.undirected(),
                           .weight_facet = message.weight_facet(),
                           .write = message.write(),
                           .replace = message.replace()};
  for (const auto& [name, value] : message.parameters()) request.parameters[name] = value;
  for (const auto& seed : message.seeds()) request.seeds.emplace(seed.set(), seed.vertex());
  if (message.has_checkpoint_seconds()) request.checkpoint_seconds = message.checkpoint_seconds();
  return request;
}

void ToWire(const AlgorithmProgress& progress, v1::Progress& message) {
  message.set_vertices(progress.vertices);
  message.set_statements(progress.statements);
  message.set_workers(progress.workers);
  message.set_supersteps(progress.supersteps);
  message.set_bytes_sent(progress.bytes_sent);
  message.set_compute_seconds(progress.compute_seconds);
  message.set_recoveries(progress.recoveries);
  message.set_resumed_after(progress.resumed_after);
}

AlgorithmProgress FromWire(const v1::Progress& message) {
  return {message.vertices(),   message.statements(),   message.workers(),
          message.supersteps(), message.bytes_sent(),   message.compute_seconds(),
          message.recoveries(), message.resumed_after()};
}

Status PackRows(std::span<const Column> columns, size_t count, PieceConsumer consume) {
  return Pack(PointersTo(columns), count, consume);
}

// Each piece is what EncodeQuads writes for its rows.
Status PackQuads(const Quads& quads, PieceConsumer consume) {
  return Pack(PointersTo(quads), quads.size(), consume);
}

Status RowsAsArrays(std::span<const Column> columns, size_t count, ArraysConsumer consume) {
  return AsArrays(PointersTo(columns), count, consume);
}

Status QuadsAsArrays(const Quads& quads, ArraysConsumer consume) {
  return AsArrays(PointersTo(quads), quads.size(), consume);
}

StatusOr<std::vector<Column>> UnpackRows(std::string_view bytes, size_t columns, size_t count) {
  ByteReader in(bytes);
  std::vector<Column> rows(columns);
  for (Column& column : rows) {
    HG_ASSIGN_OR_RETURN(column, DecodeColumn(in));
    if (column.size() != count) return DataLoss("a column of a result has the wrong size");
  }
  return rows;
}

StatusOr<Quads> UnpackQuads(std::string_view bytes) {
  ByteReader in(bytes);
  StatusOr<Quads> quads = DecodeQuads(in);
  if (quads.ok() && in.rest().empty()) return quads;
  return InvalidArgument("a message does not hold exactly four packed columns of one size");
}

}  // namespace hopgraph

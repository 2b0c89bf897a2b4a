#include "server/wire.h"

#include <array>

#include "proto/hopgraph.pb.h"
#include "term/column_codec.h"
#include "term/iri.h"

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

Status Pack(std::span<const Column* const> columns, size_t count, PieceConsumer consume) {
  for (size_t begin = 0, end = 0; begin < count; begin = end) {
    for (size_t size = 0; end < count; ++end) {
      for (const Column* column : columns) {
        const Term term = (*column)[end];
        size += sizeof(Term) + (HasText(term.kind) ? term.text().footprint() : 0);
      }
      if (size > kPieceBytes && end > begin) break;
    }
    std::string bytes;
    for (const Column* column : columns) EncodeColumn(*column, begin, end, bytes);
    HG_RETURN_IF_ERROR(consume(std::move(bytes), end - begin));
  }
  return OkStatus();
}

}  // namespace

void ToWire(const SparqlRequest& request, v1::SparqlRequest& message) {
  message.set_text(std::string(request.text));
  message.set_allow(static_cast<Wire::Allow>(NumberOf(kAllows, request.allow)));
  message.set_base_iri(request.base_iri);
  for (const std::string& iri : request.default_graphs) message.add_default_graphs(iri);
  for (const std::string& iri : request.named_graphs) message.add_named_graphs(iri);
  message.set_explain(static_cast<Wire::Explain>(NumberOf(kExplains, request.explain)));
  message.set_unoptimized(!request.optimize);
}

StatusOr<SparqlRequest> FromWire(const v1::SparqlRequest& message) {
  if (!Wire::Allow_IsValid(message.allow()) || !Wire::Explain_IsValid(message.explain())) {
    return InvalidArgument("'allow' or 'explain' has a value that this server does not know");
  }
  if (!message.base_iri().empty()) HG_RETURN_IF_ERROR(CheckIri(message.base_iri()));
  for (const auto* iris : {&message.default_graphs(), &message.named_graphs()}) {
    for (const std::string& iri : *iris) HG_RETURN_IF_ERROR(CheckIri(iri));
  }
  return SparqlRequest{
      .text = message.text(),
      .allow = kAllows[message.allow()],
      .base_iri = message.base_iri(),
      .default_graphs = {message.default_graphs().begin(), message.default_graphs().end()},
      .named_graphs = {message.named_graphs().begin(), message.named_graphs().end()},
      .explain = kExplains[message.explain()],
      .optimize = !message.unoptimized()};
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
  std::vector<const Column*> pointers;
  pointers.reserve(columns.size());
  for (const Column& column : columns) pointers.push_back(&column);
  return Pack(pointers, count, consume);
}

// Each piece is what EncodeQuads writes for its rows.
Status PackQuads(const Quads& quads, PieceConsumer consume) {
  const std::array columns = {&quads.subjects, &quads.predicates, &quads.objects, &quads.graphs};
  return Pack(columns, quads.size(), consume);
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

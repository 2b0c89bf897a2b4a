// Between our types and the messages of proto/hopgraph.proto, for both ends of the native API.
#pragma once

#include <absl/functional/function_ref.h>

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "coordinator/coordinator.h"
#include "term/quads.h"

namespace hopgraph {

struct DqlAlteration;
struct DqlText;

namespace v1 {
class AlterRequest;
class DqlRequest;
class Progress;
class Result_Rows;
class RunRequest;
class SparqlRequest;
class Target;
class Transaction;
}  // namespace v1

// The trailer on an error that the server itself gave. Without it, the call broke on the way, and
// a write may have taken effect.
inline constexpr char kVerdictTrailer[] = "hopgraph-verdict";

void ToWire(const SparqlRequest& request, v1::SparqlRequest& message);
void ToWire(const DqlText& request, v1::DqlRequest& message);
// These two results point into `message`.
StatusOr<SparqlRequest> FromWire(const v1::SparqlRequest& message);
StatusOr<DqlText> FromWire(const v1::DqlRequest& message);
void ToWire(const TransactionHandle& transaction, v1::Transaction& message);
TransactionHandle FromWire(const v1::Transaction& message);
void ToWire(const DqlAlteration& alteration, v1::AlterRequest& message);
StatusOr<DqlAlteration> FromWire(const v1::AlterRequest& message);
void ToWire(const GraphTarget& target, v1::Target& message);
StatusOr<GraphTarget> FromWire(const v1::Target& message);
// Both leave out `observe`.
void ToWire(const AlgorithmRequest& request, v1::RunRequest& message);
AlgorithmRequest FromWire(const v1::RunRequest& message);
void ToWire(const AlgorithmProgress& progress, v1::Progress& message);
AlgorithmProgress FromWire(const v1::Progress& message);

// Packs rows in pieces that fit gRPC's default limit on a message, unless one row does not.
using PieceConsumer = absl::FunctionRef<Status(std::string bytes, size_t rows)>;
Status PackRows(std::span<const Column> columns, size_t count, PieceConsumer consume);
Status PackQuads(const Quads& quads, PieceConsumer consume);

// The same pieces, as arrays.
using ArraysConsumer = absl::FunctionRef<Status(v1::Result_Rows& rows)>;
Status RowsAsArrays(std::span<const Column> columns, size_t count, ArraysConsumer consume);
Status QuadsAsArrays(const Quads& quads, ArraysConsumer consume);

StatusOr<std::vector<Column>> UnpackRows(std::string_view bytes, size_t columns, size_t count);
StatusOr<Quads> UnpackQuads(std::string_view bytes);

}  // namespace hopgraph
